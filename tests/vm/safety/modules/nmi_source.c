// SPDX-License-Identifier: GPL-2.0
/*
 * An emulated CPU has no PMU. This sends real NMIs instead, and perf takes its
 * samples in them at the tracepoint nmi:nmi_handler.
 */
#include <asm/apic.h>
#include <asm/nmi.h>
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>

static unsigned int interval_ms = 10;
module_param(interval_ms, uint, 0);

static struct task_struct *sender;

static int claim(unsigned int type, struct pt_regs *regs)
{
	return NMI_HANDLED;
}

static int send(void *unused)
{
	while (!kthread_should_stop()) {
		cpus_read_lock();
		preempt_disable();
		apic->send_IPI_mask(cpu_online_mask, NMI_VECTOR);
		preempt_enable();
		cpus_read_unlock();
		usleep_range(interval_ms * 800, interval_ms * 1200);
	}
	return 0;
}

static int __init nmi_source_init(void)
{
	int err = register_nmi_handler(NMI_LOCAL, claim, 0, KBUILD_MODNAME);

	if (err)
		return err;
	sender = kthread_run(send, NULL, KBUILD_MODNAME);
	if (IS_ERR(sender))
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return PTR_ERR_OR_ZERO(sender);
}
module_init(nmi_source_init);

static void __exit nmi_source_exit(void)
{
	kthread_stop(sender);
	/* The last NMI may not have arrived yet. */
	msleep(100);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
module_exit(nmi_source_exit);

MODULE_DESCRIPTION("Sends NMIs to all CPUs");
MODULE_LICENSE("GPL");
