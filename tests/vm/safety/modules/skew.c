// SPDX-License-Identifier: GPL-2.0
/* Changes the registers of samples in NMIs as hardware does that QEMU lacks. */
#include <asm/nmi.h>
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>

static bool pcid;
module_param(pcid, bool, 0);
MODULE_PARM_DESC(pcid, "Spoil rax, as a switch of page tables with PCID does");

static bool pebs;
module_param(pebs, bool, 0);
MODULE_PARM_DESC(pebs, "Give perf a copy with another PC, as PEBS does");

static DEFINE_PER_CPU(struct pt_regs *, interrupted);
static DEFINE_PER_CPU(struct pt_regs, copy);

static int first(unsigned int type, struct pt_regs *regs)
{
	this_cpu_write(interrupted, regs);
	if (pcid && !user_mode(regs))
		regs->ax = ~regs->ax;
	return NMI_DONE;
}

/* Undoes that. */
static int last(unsigned int type, struct pt_regs *regs)
{
	return first(type, regs);
}

static int swap_regs(struct kprobe *probe, struct pt_regs *args)
{
	struct pt_regs *regs = this_cpu_ptr(&copy);

	if (!this_cpu_read(interrupted))
		return 0;
	*regs = *this_cpu_read(interrupted);
	regs->ip = user_mode(regs) ? PAGE_SIZE : (unsigned long)msleep;
	args->di = (unsigned long)regs;
	return 0;
}

static struct kprobe probe = {
	.symbol_name = "get_perf_callchain",
	.pre_handler = swap_regs,
};

/* Insert this before nmi_source, and remove it afterwards. */
static int __init skew_init(void)
{
	int err = pebs ? register_kprobe(&probe) : 0;

	if (err)
		return err;
	register_nmi_handler(NMI_LOCAL, first, NMI_FLAG_FIRST, "skew_first");
	register_nmi_handler(NMI_LOCAL, last, 0, "skew_last");
	return 0;
}
module_init(skew_init);

static void __exit skew_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "skew_last");
	unregister_nmi_handler(NMI_LOCAL, "skew_first");
	if (pebs)
		unregister_kprobe(&probe);
}
module_exit(skew_exit);

MODULE_DESCRIPTION("Imitates what PCID and PEBS do to sampled registers");
MODULE_LICENSE("GPL");
