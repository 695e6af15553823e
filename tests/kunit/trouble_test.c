// SPDX-License-Identifier: GPL-2.0
/*
 * Walks in a kernel that is in trouble. The warning and the oops are meant,
 * and their tests need the parameter dwunwind.backtrace.
 */
#include <linux/kdebug.h>
#include <linux/kmsg_dump.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/stop_machine.h>

#include "chain.h"
#include "trace.h"

static struct trace live, interrupted;
static struct kmsg_dump_iter log;
static char line[512];

static bool next_line(void)
{
	size_t length;

	if (!kmsg_dump_get_line(&log, false, line, sizeof(line) - 1, &length))
		return false;
	line[length] = '\0';
	return true;
}

static bool skip_to(const char *text)
{
	while (next_line())
		if (strstr(line, text))
			return true;
	return false;
}

static bool line_names(const char *format, const void *address)
{
	char name[128];

	snprintf(name, sizeof(name), format, address);
	return strstr(line, name);
}

/* The log has our backtrace from @leaf on, with every frame of the chain. */
static void expect_logged_chain(struct kunit *test, const char *leaf)
{
	KUNIT_ASSERT_TRUE_MSG(test, skip_to("dwunwind: backtrace"),
			      "is dwunwind.backtrace set?");
	KUNIT_ASSERT_TRUE(test, skip_to(leaf));
	for (int level = CHAIN_DEPTH; level >= 0; level--) {
		KUNIT_ASSERT_TRUE(test, next_line());
		KUNIT_ASSERT_TRUE_MSG(test,
				      line_names(" %pB\n",
						 (void *)chain_returns[level]),
				      "level %d: %s", level, line);
	}
	KUNIT_ASSERT_TRUE(test, skip_to("dwunwind: end of backtrace"));
	KUNIT_EXPECT_NOT_NULL(test, strstr(line, "complete"));
}

static void print_leaf(void)
{
	dwunwind_print(NULL, NULL, KERN_INFO);
	barrier();
}

static void print(struct kunit *test)
{
	chain_run(print_leaf);
	expect_logged_chain(test, " print_leaf+");
}

static void warn_leaf(void)
{
	WARN_ON(1);
	barrier();
}

static void warn_on(struct kunit *test)
{
	if (!IS_ENABLED(CONFIG_TRACEPOINTS))
		kunit_skip(test, "only a tracepoint tells of a warning");
	chain_run(warn_leaf);
	expect_logged_chain(test, " warn_leaf+");
}

static DECLARE_COMPLETION(oopsed);

static int on_die(struct notifier_block *block, unsigned long event, void *data)
{
	struct die_args *args = data;

	if (event == DIE_OOPS) {
		dwunwind_test_take(&interrupted, args->regs);
		dwunwind_test_take(&live, NULL);
		complete(&oopsed);
	}
	return NOTIFY_DONE;
}

/* Unchecked, so that it is the CPU that objects. */
static __no_sanitize_address void oops_leaf(void)
{
	int *null = NULL;

	OPTIMIZER_HIDE_VAR(null);
	*null = 0;
	barrier();
}

static int victim(void *unused)
{
	chain_run(oops_leaf);
	return 0;
}

static void null_dereference(struct kunit *test)
{
	static struct notifier_block notifier = { .notifier_call = on_die };
	struct task_struct *task = kthread_create(victim, NULL, "victim");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, task);
	get_task_struct(task);
	register_die_notifier(&notifier);
	wake_up_process(task);
	wait_for_completion(&oopsed);
	/* Only waits: the oops has ended it. */
	kthread_stop(task);
	put_task_struct(task);
	unregister_die_notifier(&notifier);

	expect_chain(test, &interrupted);
	expect_chain(test, &live);
	KUNIT_EXPECT_TRUE(test,
			  is_in_function(interrupted.frames[0].pc, oops_leaf));
	expect_logged_chain(test, " oops_leaf+");
}

static void take(void)
{
	dwunwind_test_take(&live, NULL);
}

#define GFP_GREEDY (__GFP_MEMALLOC | __GFP_NOWARN | __GFP_COMP)

/* Takes every page, the reserves too, and then what the slabs have left. */
static int walk_with_no_memory(void *unused)
{
	void *objects = NULL, *object;
	struct page *page, *next;
	LIST_HEAD(pages);

	for (int order = MAX_PAGE_ORDER; order >= 0; order--)
		while ((page = alloc_pages(GFP_GREEDY, order)))
			list_add(&page->lru, &pages);
	for (size_t size = sizeof(objects); size <= PAGE_SIZE; size *= 2) {
		while ((object = kmalloc(size, GFP_GREEDY & ~__GFP_COMP))) {
			*(void **)object = objects;
			objects = object;
		}
	}

	chain_run(take);

	while ((object = objects)) {
		objects = *(void **)object;
		kfree(object);
	}
	list_for_each_entry_safe(page, next, &pages, lru) {
		list_del(&page->lru);
		__free_pages(page, compound_order(page));
	}
	return 0;
}

static void no_free_memory(struct kunit *test)
{
	if (IS_ENABLED(CONFIG_DEBUG_KMEMLEAK))
		kunit_skip(test, "kmemleak gives up for good without memory");
	/* Nothing else may run into the shortage. */
	stop_machine(walk_with_no_memory, NULL, NULL);
	expect_chain(test, &live);
}

#ifdef CONFIG_FAILSLAB
/* A walk does not so much as try: the failure is left for the next caller. */
static void injected_failure(struct kunit *test)
{
	unsigned int left;

	WRITE_ONCE(current->fail_nth, 1);
	chain_run(take);
	left = xchg(&current->fail_nth, 0);
	KUNIT_EXPECT_EQ(test, left, 1);
	expect_chain(test, &live);
}
#endif

static int start_afresh(struct kunit *test)
{
	memset(&live, 0, sizeof(live));
	kmsg_dump_rewind(&log);
	log.cur_seq = log.next_seq;
	return 0;
}

static struct kunit_case cases[] = {
	KUNIT_CASE(print),
	KUNIT_CASE(warn_on),
	KUNIT_CASE(null_dereference),
	KUNIT_CASE(no_free_memory),
#ifdef CONFIG_FAILSLAB
	KUNIT_CASE(injected_failure),
#endif
	{},
};

static struct kunit_suite suite = {
	.name = "dwunwind_trouble",
	.init = start_afresh,
	.test_cases = cases,
};

kunit_test_suite(suite);
