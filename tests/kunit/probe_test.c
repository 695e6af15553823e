// SPDX-License-Identifier: GPL-2.0
/* Code that is made at run time, and return addresses that are replaced. */
#include <linux/filter.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#ifdef CONFIG_X86
#include <asm/trapnr.h>
#endif

#include "chain.h"
#include "trace.h"

static struct trace trace;
static bool take_in_body, from_regs, afterwards, as_fred;

static __always_inline void body(void)
{
	if (READ_ONCE(take_in_body))
		dwunwind_test_take(&trace, NULL);
	barrier();
}

static noinline __maybe_unused void dwunwind_probed(void)
{
	body();
}

/* With no ftrace site to use, a kprobe has to be a breakpoint. */
static noinline notrace __maybe_unused void dwunwind_untraced(void)
{
	body();
}

static void (*callee)(void);

static void call(void)
{
	READ_ONCE(callee)();
	barrier();
}

static __maybe_unused void run_chain_to(void (*function)(void))
{
	WRITE_ONCE(callee, function);
	chain_run(call);
}

/* The frame nearest to the probe is the easiest to lose. */
static __maybe_unused void expect_chain_and_call(struct kunit *test)
{
	int leaf = trace_find(&trace, chain_returns[0]) - CHAIN_DEPTH - 1;

	expect_chain(test, &trace);
	KUNIT_ASSERT_GE(test, leaf, 0);
	KUNIT_EXPECT_TRUE(test, is_in_function(trace.frames[leaf].pc, call));
}

#ifdef CONFIG_DYNAMIC_FTRACE
static void in_ftrace(unsigned long ip, unsigned long parent_ip,
		      struct ftrace_ops *ops, struct ftrace_regs *regs)
{
	dwunwind_test_take(&trace, NULL);
}

static void ftrace_trampoline(struct kunit *test)
{
	static struct ftrace_ops ops = { .func = in_ftrace };
	unsigned char name[] = "dwunwind_probed";

	KUNIT_ASSERT_EQ(test, ftrace_set_filter(&ops, name, strlen(name), 1),
			0);
	KUNIT_ASSERT_EQ(test, register_ftrace_function(&ops), 0);
	run_chain_to(dwunwind_probed);
	unregister_ftrace_function(&ops);
	ftrace_set_filter(&ops, NULL, 0, 1);
	expect_chain_and_call(test);
}
#endif

#ifdef CONFIG_KRETPROBES
static int in_kprobe(struct kprobe *probe, struct pt_regs *regs)
{
#ifdef CONFIG_X86
	/* QEMU has no FRED, which leaves no copy but says what the event was. */
	if (as_fred) {
		struct pt_regs frame = *regs;

		*(unsigned long *)&frame.ss |= 6UL << 48 |
					       (unsigned long)X86_TRAP_BP << 32;
		dwunwind_test_take(&trace, &frame);
		return 0;
	}
#endif
	if (!afterwards)
		dwunwind_test_take(&trace, from_regs ? regs : NULL);
	return 0;
}

/* Having one keeps the breakpoint from being optimised into a jump. */
static void after_kprobe(struct kprobe *probe, struct pt_regs *regs,
			 unsigned long flags)
{
	if (afterwards)
		dwunwind_test_take(&trace, from_regs ? regs : NULL);
}

static void run_with_breakpoint(struct kunit *test, void (*function)(void),
				unsigned int offset)
{
	static struct kprobe probe;
	int err;

	probe = (struct kprobe){
		.addr = (kprobe_opcode_t *)function + offset,
		.pre_handler = in_kprobe,
		.post_handler = after_kprobe,
	};
	err = register_kprobe(&probe);
	/* Where a frame record is made, not each byte begins an instruction. */
	if (err == -EILSEQ && offset && IS_ENABLED(CONFIG_FRAME_POINTER))
		return;
	KUNIT_ASSERT_EQ(test, err, 0);
	run_chain_to(function);
	unregister_kprobe(&probe);
	/* ORC is no judge if the probe is on a push. */
	trace.native.count = 0;
	expect_chain_and_call(test);
}

static void breakpoint_exception(struct kunit *test)
{
	run_with_breakpoint(test, dwunwind_untraced, 0);
}

#ifdef CONFIG_X86
#define PUSHES_SIZE (IS_ENABLED(CONFIG_FRAME_POINTER) ? 8 : 5)

static noinline notrace void dwunwind_pushes(void)
{
#ifdef CONFIG_FRAME_POINTER
	asm volatile("nop" : : : "rbx");
#else
	asm volatile("nop" : : : "rbx", "rbp");
#endif
}

/* Two pushes, a nop and two pops, each seen before and after it runs. */
static void breakpoint_on_one_byte(struct kunit *test)
{
	for (unsigned int i = 0; i < PUSHES_SIZE * 4; i++) {
		from_regs = i & 1;
		afterwards = i & 2;
		memset(&trace, 0, sizeof(trace));
		run_with_breakpoint(test, dwunwind_pushes,
				    ENDBR_INSN_SIZE + i / 4);
	}
}

static void breakpoint_under_fred(struct kunit *test)
{
	as_fred = true;
	for (unsigned int i = 0; i < PUSHES_SIZE; i++) {
		memset(&trace, 0, sizeof(trace));
		run_with_breakpoint(test, dwunwind_pushes, ENDBR_INSN_SIZE + i);
	}
}
#endif

static void run_with_kretprobe(struct kunit *test, kretprobe_handler_t handler)
{
	/* Not every architecture can put a probe on an ftrace site. */
	void (*function)(void) = IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) ?
					 dwunwind_probed :
					 dwunwind_untraced;
	static struct kretprobe probe;

	probe = (struct kretprobe){
		.kp.addr = (kprobe_opcode_t *)function,
		.handler = handler,
	};
	KUNIT_ASSERT_EQ(test, register_kretprobe(&probe), 0);
	run_chain_to(function);
	unregister_kretprobe(&probe);
	KUNIT_EXPECT_EQ(test, probe.nmissed, 0);
	expect_chain_and_call(test);
}

static void below_kretprobe(struct kunit *test)
{
	take_in_body = true;
	run_with_kretprobe(test, NULL);
}

static int in_kretprobe(struct kretprobe_instance *probe, struct pt_regs *regs)
{
	dwunwind_test_take(&trace, NULL);
	return 0;
}

static void kretprobe_trampoline(struct kunit *test)
{
	run_with_kretprobe(test, in_kretprobe);
}
#endif

/* A module cannot make its program known to kallsyms, as bpf() would. */
#if defined(CONFIG_BPF_JIT) && !defined(MODULE)
static struct bpf_prog *program;

static u64 bpf_callee(u64 r1, u64 r2, u64 r3, u64 r4, u64 r5)
{
	dwunwind_test_take(&trace, NULL);
	return 0;
}

static void call_program(void)
{
	migrate_disable();
	bpf_prog_run(program, NULL);
	migrate_enable();
}

static void bpf_jit(struct kunit *test)
{
	const struct bpf_insn code[] = {
		BPF_MOV64_IMM(BPF_REG_6, 0),
		BPF_EMIT_CALL(bpf_callee),
		BPF_EXIT_INSN(),
	};
	int err = 0;

	program = bpf_prog_alloc(bpf_prog_size(ARRAY_SIZE(code)), 0);
	KUNIT_ASSERT_NOT_NULL(test, program);
	program->type = BPF_PROG_TYPE_KPROBE;
	program->len = ARRAY_SIZE(code);
	program->aux->stack_depth = 32;
	memcpy(program->insnsi, code, sizeof(code));
	program = bpf_prog_select_runtime(program, &err);
	if (!err && program->jited) {
		bpf_prog_kallsyms_add(program);
		run_chain_to(call_program);
	}
	/* Takes the symbol away, too. */
	bpf_prog_free(program);
	expect_chain_and_call(test);
}
#endif

static int forget_trace(struct kunit *test)
{
	memset(&trace, 0, sizeof(trace));
	take_in_body = false;
	from_regs = false;
	afterwards = false;
	as_fred = false;
	return 0;
}

static struct kunit_case cases[] = {
#ifdef CONFIG_DYNAMIC_FTRACE
	KUNIT_CASE(ftrace_trampoline),
#endif
#ifdef CONFIG_KRETPROBES
	KUNIT_CASE(breakpoint_exception),
#ifdef CONFIG_X86
	KUNIT_CASE(breakpoint_on_one_byte),
	KUNIT_CASE(breakpoint_under_fred),
#endif
	KUNIT_CASE(below_kretprobe),
	KUNIT_CASE(kretprobe_trampoline),
#endif
#if defined(CONFIG_BPF_JIT) && !defined(MODULE)
	KUNIT_CASE(bpf_jit),
#endif
	{},
};

static struct kunit_suite suite = {
	.name = "dwunwind_probe",
	.init = forget_trace,
	.test_cases = cases,
};

kunit_test_suite(suite);
