// SPDX-License-Identifier: GPL-2.0
/* Logs the user stack of whoever calls getpriority(), from a kprobe. */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched.h>

#include <dwunwind.h>

static int on_call(struct kprobe *probe, struct pt_regs *regs)
{
	unsigned long pcs[16], two[3] = {}, flags;
	unsigned int count = dwunwind_stack_save_user(pcs, ARRAY_SIZE(pcs));

	for (unsigned int i = 0; i < count; i++)
		pr_info("user frame %lx\n", pcs[i]);
	local_irq_save(flags);
	count = dwunwind_stack_save_user(two, 2);
	local_irq_restore(flags);
	pr_info("with room for two: %u, %d\n", count,
		two[1] == pcs[1] && !two[2]);
	return 0;
}

static struct kprobe probe = {
	.symbol_name = IS_ENABLED(CONFIG_X86) ? "__x64_sys_getpriority" :
						"__arm64_sys_getpriority",
	.pre_handler = on_call,
};

static int __init user_stack_init(void)
{
	return register_kprobe(&probe);
}
module_init(user_stack_init);

static void __exit user_stack_exit(void)
{
	unregister_kprobe(&probe);
}
module_exit(user_stack_exit);

MODULE_DESCRIPTION("Calls dwunwind_stack_save_user()");
MODULE_LICENSE("GPL");
