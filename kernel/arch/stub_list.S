/* SPDX-License-Identifier: GPL-2.0 */
/* See front/stubs.h. Each architecture includes this, after defining "saving". */

	saving	dwunwind_return_address, dwu_return_address
	saving	dwunwind_stack_save, dwu_stack_save
	saving	dwunwind_stack_save_tsk, dwu_stack_save_tsk
	saving	dwunwind_iter_start, dwu_iter_start
	saving	dwunwind_print, dwu_print
#ifdef CONFIG_PERF_EVENTS
	saving	dwu_perf_kernel_stub, dwu_perf_kernel
#endif
#ifdef DWU_HAVE_HOOKS
	saving	dwu_below_signal_code_stub, dwu_below_signal_code
#endif
