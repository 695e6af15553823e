// SPDX-License-Identifier: GPL-2.0
/*
 * Samples CPU 0, and holds each of our stacks against the kernel's own. Reading
 * "compare" in debugfs ends that, and gives these lines:
 *
 *	count NAME NUMBER
 *	fallback NUMBER PC SYMBOL	a frame whose caller CFI did not give
 *	kept NUMBER PC CALLER TARGET	a caller that frame pointers skipped, and
 *					where its call leads if that is direct
 *	ours SYMBOL...			a stack on which the two differ, and
 *	theirs SYMBOL...		the other's version
 */
#include <linux/debugfs.h>
#include <linux/hash.h>
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/stacktrace.h>
#include <linux/uaccess.h>
#include <asm/apic.h>
#include <asm/nmi.h>
#include <asm/unwind.h>

#include <dwunwind.h>

#define DEPTH 128
#define SHOWN 256
#define SITE_BITS 15
/* Walks that start in the handler cost more, so take them less often. */
#define FROM_HANDLER_EVERY 8
#define FROM_NMI_EVERY 32

struct stack {
	unsigned int count;
	unsigned long pcs[DEPTH];
};

static unsigned long period = 40000, samples;
module_param(period, ulong, 0);
MODULE_PARM_DESC(period, "Nanoseconds between samples");
module_param(samples, ulong, 0444);
MODULE_PARM_DESC(samples, "How many have been taken");

static struct perf_event *event;
static struct dentry *file;

/* Written by the handler alone, and read once it has been stopped. */
static unsigned long dwarf, incomplete, differing, sites_lost, nmis;
static bool nmi_sent;
static struct {
	struct stack ours, theirs;
} pairs[SHOWN + 1];
static struct {
	unsigned long pc, count;
	char name[96]; /* a BPF program's is gone by the time of the report */
} sites[1 << SITE_BITS];
static struct {
	unsigned long pc, caller, count;
} kept[1 << SITE_BITS];

/* stack_trace_save_regs(), which is not exported. */
static unsigned int their_save_regs(struct pt_regs *regs, unsigned long *pcs)
{
	struct unwind_state state;
	unsigned int count = 0;

	pcs[count++] = regs->ip;
	for (unwind_start(&state, current, regs, NULL);
	     !unwind_done(&state) && count < DEPTH; unwind_next_frame(&state)) {
		pcs[count] = unwind_get_return_address(&state);
		if (!pcs[count])
			break;
		count++;
	}
	return count;
}

static void note_kept(unsigned long pc, unsigned long caller)
{
	for (unsigned int tries = 0; tries < ARRAY_SIZE(kept); tries++) {
		unsigned int i = (hash_long(pc + caller, SITE_BITS) + tries) %
				 ARRAY_SIZE(kept);

		if (!kept[i].count) {
			kept[i].pc = pc;
			kept[i].caller = caller;
		}
		if (kept[i].pc == pc && kept[i].caller == caller) {
			kept[i].count++;
			return;
		}
	}
	sites_lost++;
}

/* Frame pointers may skip single frames. The test has to prove each right. */
static bool agree(const struct stack *ours, const struct stack *theirs)
{
	bool may_skip = false;
	unsigned int matched = 0;

	for (unsigned int i = 0; i < ours->count; i++) {
		if (matched < theirs->count &&
		    ours->pcs[i] == theirs->pcs[matched]) {
			matched++;
			may_skip = IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER);
		} else if (may_skip) {
			note_kept(ours->pcs[i - 1], ours->pcs[i]);
			may_skip = false;
		} else {
			return false;
		}
	}
	return matched == theirs->count;
}

/* From the handler, the first frames are two different calls in it. */
static noinline void compare(struct pt_regs *regs)
{
	struct stack *ours = &pairs[min_t(ulong, differing, SHOWN)].ours;
	struct stack *theirs = &pairs[min_t(ulong, differing, SHOWN)].theirs;

	if (regs) {
		ours->count =
			dwunwind_stack_save_regs(regs, ours->pcs, DEPTH, 0);
		theirs->count = their_save_regs(regs, theirs->pcs);
	} else {
		ours->count = dwunwind_stack_save(ours->pcs, DEPTH, 1);
		theirs->count = stack_trace_save(theirs->pcs, DEPTH, 1);
	}
	differing += !agree(ours, theirs);
}

static void note_fallback(unsigned long pc)
{
	for (unsigned int tries = 0; tries < ARRAY_SIZE(sites); tries++) {
		unsigned int i =
			(hash_long(pc, SITE_BITS) + tries) % ARRAY_SIZE(sites);

		if (!sites[i].count) {
			sites[i].pc = pc;
			snprintf(sites[i].name, sizeof(sites[i].name), "%ps",
				 (void *)pc);
		}
		if (sites[i].pc == pc) {
			sites[i].count++;
			return;
		}
	}
	sites_lost++;
}

static void count_sources(struct pt_regs *regs)
{
	struct dwunwind_iter *iter = dwunwind_iter_start(NULL, regs);
	struct dwunwind_frame frame;
	unsigned long callee = 0;

	while (dwunwind_iter_next(iter, &frame)) {
		if (frame.source == DWUNWIND_FALLBACK)
			note_fallback(callee);
		dwarf += frame.source == DWUNWIND_DWARF;
		callee = frame.pc - !frame.interrupted;
	}
	incomplete += !dwunwind_iter_stop(iter);
}

/* This walk crosses the NMI's stack, an interrupt's and a task's. */
static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!READ_ONCE(nmi_sent))
		return NMI_DONE;
	compare(NULL);
	nmis++;
	WRITE_ONCE(nmi_sent, false);
	return NMI_HANDLED;
}

/* An emulated CPU has no PMU, so the timer has to send the NMIs. */
static void sample_from_nmi(void)
{
	WRITE_ONCE(nmi_sent, true);
	apic->send_IPI(smp_processor_id(), NMI_VECTOR);
	while (READ_ONCE(nmi_sent))
		cpu_relax();
}

static void on_sample(struct perf_event *event, struct perf_sample_data *data,
		      struct pt_regs *regs)
{
	compare(regs);
	if (!(++samples % FROM_HANDLER_EVERY))
		compare(NULL);
	if (!(samples % FROM_NMI_EVERY))
		sample_from_nmi();
	count_sources(regs);
}

static void show_stack(struct seq_file *out, const char *whose,
		       const struct stack *stack)
{
	seq_puts(out, whose);
	for (unsigned int i = 0; i < stack->count; i++)
		seq_printf(out, " %pS", (void *)stack->pcs[i]);
	seq_putc(out, '\n');
}

/* Alternatives and static calls make the running code differ from the file. */
static unsigned long call_target(unsigned long ra)
{
	struct {
		u8 opcode;
		s32 distance;
	} __packed call;

	if (copy_from_kernel_nofault(&call, (void *)ra - 5, 5) ||
	    call.opcode != 0xe8)
		return 0;
	return ra + call.distance;
}

static int report_show(struct seq_file *out, void *unused)
{
	perf_event_disable(event);
	seq_printf(out, "count samples %lu\n", samples);
	seq_printf(out, "count nmis %lu\n", nmis);
	seq_printf(out, "count dwarf %lu\n", dwarf);
	seq_printf(out, "count incomplete %lu\n", incomplete);
	seq_printf(out, "count differing %lu\n", differing);
	seq_printf(out, "count sites_lost %lu\n", sites_lost);
	for (unsigned int i = 0; i < ARRAY_SIZE(sites); i++)
		if (sites[i].count)
			seq_printf(out, "fallback %lu %lx %s\n", sites[i].count,
				   sites[i].pc, sites[i].name);
	for (unsigned int i = 0; i < ARRAY_SIZE(kept); i++)
		if (kept[i].count)
			seq_printf(out, "kept %lu %lx %lx %lx\n", kept[i].count,
				   kept[i].pc, kept[i].caller,
				   call_target(kept[i].caller));
	for (unsigned int i = 0; i < min_t(ulong, differing, SHOWN); i++) {
		show_stack(out, "ours", &pairs[i].ours);
		show_stack(out, "theirs", &pairs[i].theirs);
	}
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(report);

static int __init compare_init(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = period,
		.exclude_user = true,
		.exclude_idle = true,
	};
	int err = register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);

	if (err)
		return err;
	event = perf_event_create_kernel_counter(&attr, 0, NULL, on_sample,
						 NULL);
	if (IS_ERR(event)) {
		unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
		return PTR_ERR(event);
	}
	file = debugfs_create_file("compare", 0400, NULL, NULL, &report_fops);
	return 0;
}
module_init(compare_init);

static void __exit compare_exit(void)
{
	debugfs_remove(file);
	perf_event_release_kernel(event);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}
module_exit(compare_exit);

MODULE_DESCRIPTION("Compares dwunwind's stacks with the kernel's");
MODULE_LICENSE("GPL");
