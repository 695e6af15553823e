// SPDX-License-Identifier: GPL-2.0
/* Spends long enough in its init and exit text to be sampled there. */
#include <linux/delay.h>
#include <linux/module.h>

static noinline void linger(void)
{
	mdelay(5);
}

static int __init bystander_init(void)
{
	linger();
	return 0;
}
module_init(bystander_init);

static void __exit bystander_exit(void)
{
	linger();
}
module_exit(bystander_exit);

MODULE_DESCRIPTION("A module to load and unload");
MODULE_LICENSE("GPL");
