// SPDX-License-Identifier: GPL-2.0
/* One function, inlined in several text sections that all begin at 0. */
#include <linux/module.h>

static __always_inline void announce(int n)
{
	pr_info("many-sections: %d\n", n); /* @announce */
}

static noinline void twice(void)
{
	announce(1); /* @first */
	announce(2); /* @second */
	barrier();
}

static noinline __section(".text.apart") void apart(void)
{
	announce(3); /* @apart */
	barrier();
}

static __used void twin(void)
{
}

static int __init start(void)
{
	twice();
	apart();
	announce(4); /* @start */
	return 0;
}
module_init(start);

static void __exit stop(void)
{
	announce(5); /* @stop */
	barrier();
}
module_exit(stop);

MODULE_DESCRIPTION("Code for the tests of dwunwind symbolize");
MODULE_LICENSE("GPL");
