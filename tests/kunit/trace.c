// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/stacktrace.h>

#include "chain.h"
#include "trace.h"

#define NATIVE_IS_RELIABLE IS_ENABLED(CONFIG_UNWINDER_ORC)

struct trace dwunwind_test_farewell;
EXPORT_SYMBOL_GPL(dwunwind_test_farewell);

void trace_iterate(struct trace *trace, struct dwunwind_iter *iter)
{
	trace->count = 0;
	while (trace->count < TRACE_MAX &&
	       dwunwind_iter_next(iter, &trace->frames[trace->count]))
		trace->count++;
	trace->complete = dwunwind_iter_stop(iter);
}

noinline void dwunwind_test_take(struct trace *trace, struct pt_regs *regs)
{
	struct addresses *saved = &trace->saved, *native = &trace->native;

	trace->context = preempt_count();
	trace->from_regs = regs;
	trace_iterate(trace, dwunwind_iter_start(NULL, regs));
	if (regs)
		saved->count =
			dwunwind_stack_save_regs(regs, saved->at, TRACE_MAX, 0);
	else
		saved->count = dwunwind_stack_save(saved->at, TRACE_MAX, 0);
	/* Its variant for registers is not exported. */
	if (NATIVE_IS_RELIABLE && !regs)
		native->count = stack_trace_save(native->at, TRACE_MAX, 0);
	/* Pairs with wait_for_trace(). */
	smp_store_release(&trace->taken, true);
}
EXPORT_SYMBOL_GPL(dwunwind_test_take);

int trace_find(const struct trace *trace, unsigned long pc)
{
	for (int i = trace->count - 1; i >= 0; i--)
		if (trace->frames[i].pc == pc && !trace->frames[i].interrupted)
			return i;
	return -1;
}

bool is_in_function(unsigned long pc, const void *function)
{
	static char found[KSYM_SYMBOL_LEN], wanted[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(found, pc);
	sprint_symbol_no_offset(wanted, (unsigned long)function);
	/* A function may have parts, such as NAME.cold. */
	found[strcspn(found, ". ")] = '\0';
	wanted[strcspn(wanted, ". ")] = '\0';
	return !strcmp(found, wanted);
}

void trace_show(struct kunit *test, const struct trace *trace)
{
	for (unsigned int i = 0; i < trace->count; i++) {
		const struct dwunwind_frame *frame = &trace->frames[i];

		kunit_info(test, "%2u %pS%s%s\n", i, (void *)frame->pc,
			   frame->interrupted ? " interrupted" : "",
			   frame->source == DWUNWIND_FALLBACK ? " fallback" :
								"");
	}
}

static void expect_same(struct kunit *test, const struct trace *trace,
			const struct addresses *other, const char *name)
{
	unsigned int count = min(trace->count, other->count);

	KUNIT_EXPECT_EQ_MSG(test, trace->count, other->count, "%s", name);
	/* Each live walk begins at its own call. */
	for (unsigned int i = !trace->from_regs; i < count; i++) {
		if (trace->frames[i].pc != other->at[i]) {
			KUNIT_FAIL(test, "frame %u: %s has %pS", i, name,
				   (void *)other->at[i]);
			return;
		}
	}
}

void dwunwind_test_expect_whole(struct kunit *test, const struct trace *trace)
{
	KUNIT_EXPECT_TRUE(test, trace->taken);
	KUNIT_EXPECT_TRUE(test, trace->complete);
	expect_same(test, trace, &trace->saved, "dwunwind_stack_save");
	if (trace->native.count)
		expect_same(test, trace, &trace->native, "stack_trace_save");
	if (test->status == KUNIT_FAILURE)
		trace_show(test, trace);
}
EXPORT_SYMBOL_GPL(dwunwind_test_expect_whole);

static bool has_chain(const struct trace *trace, bool diverted)
{
	int top = trace_find(trace, chain_returns[0]);

	if (top < CHAIN_DEPTH)
		return false;
	for (int level = 0; level <= CHAIN_DEPTH; level++) {
		const struct dwunwind_frame *at = &trace->frames[top - level];

		if (at->pc != chain_returns[level] ||
		    (at->source != DWUNWIND_DWARF && !diverted))
			return false;
	}
	return true;
}

/* Only the fallback knows the addresses that function-graph tracing hides. */
static bool returns_are_diverted(void)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	return current->ret_stack;
#else
	return false;
#endif
}

void expect_chain(struct kunit *test, const struct trace *trace)
{
	KUNIT_EXPECT_TRUE(test, has_chain(trace, returns_are_diverted()));
	dwunwind_test_expect_whole(test, trace);
}

MODULE_DESCRIPTION("KUnit tests for dwunwind");
MODULE_LICENSE("GPL");
