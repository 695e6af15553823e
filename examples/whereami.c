// SPDX-License-Identifier: GPL-2.0
/* Logs the stack on which it is loaded, in two ways. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ftrace.h>
#include <linux/module.h>

#include <dwunwind.h>

static noinline void show_callers(void)
{
	for (unsigned int n = 0; n < 3; n++)
		pr_info("caller %u: %pS\n", n, return_address(n));
}

static noinline void show_frames(void)
{
	struct dwunwind_iter *iter = dwunwind_iter_start(NULL, NULL);
	struct dwunwind_frame frame;
	unsigned long last_sp = 0;

	while (dwunwind_iter_next(iter, &frame)) {
		pr_info("frame: %pS, %lu bytes up%s\n", (void *)frame.pc,
			last_sp ? frame.sp - last_sp : 0,
			frame.source == DWUNWIND_DWARF ? ", by DWARF" : "");
		last_sp = frame.sp;
	}
	pr_info("the stack is %s\n",
		dwunwind_iter_stop(iter) ? "complete" : "cut short");
}

static int __init whereami_init(void)
{
	show_callers();
	show_frames();
	return 0;
}
module_init(whereami_init);

static void __exit whereami_exit(void)
{
}
module_exit(whereami_exit);

MODULE_DESCRIPTION("An example of dwunwind's return_address() and iterator");
MODULE_LICENSE("GPL");
