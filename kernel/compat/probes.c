// SPDX-License-Identifier: GPL-2.0
/*
 * What do this kernel's headers have? Version numbers cannot tell: RHEL 9 calls
 * itself 5.14 and has much of 6.x. probes.mk compiles each section by itself.
 * Each names the commit that it looks for, and the release that first had it.
 *
 * What is a macro, or a header of its own, needs no probe: #ifdef and
 * __has_include() can see it.
 */

/* Where one of these is missing, the build stops and names it. */

/* 5.8, "maccess: rename probe_kernel_{read,write} to copy_{from,to}_kernel..." */
#ifdef PROBE_NEEDED_copy_from_kernel_nofault
#include <linux/uaccess.h>
void *probe = copy_from_kernel_nofault;
#endif

/* 5.16 and the stable series, "stddef: Introduce struct_group() helper macro" */
#ifdef PROBE_NEEDED_struct_group
#include <linux/stddef.h>
#ifndef struct_group
#error
#endif
#endif

/* Tracing */

/* 5.11, "ftrace: Have the callbacks receive a struct ftrace_regs instead..." */
#ifdef PROBE_FTRACE_REGS
#include <linux/ftrace.h>
typeof(ftrace_get_regs(NULL)) probe;
#endif

/* Until 5.11, "ftrace: Reverse what the RECURSION flag means in the..." */
#ifdef PROBE_FTRACE_RECURSION_SAFE
#include <linux/ftrace.h>
int probe = FTRACE_OPS_FL_RECURSION_SAFE;
#endif

/* 6.2, "ftrace: rename ftrace_instruction_pointer_set() -> ftrace_regs_..." */
#ifdef PROBE_FTRACE_REGS_SET_IP
#include <linux/ftrace.h>
void probe(struct ftrace_regs *fregs)
{
	ftrace_regs_set_instruction_pointer(fregs, 0);
}
#endif

/* 6.2, "ftrace: abstract DYNAMIC_FTRACE_WITH_ARGS accesses" */
#ifdef PROBE_FTRACE_REGS_GET_ARGUMENT
#include <linux/ftrace.h>
unsigned long probe(struct ftrace_regs *fregs)
{
	return ftrace_regs_get_argument(fregs, 0);
}
#endif

/* 5.11, "kprobes: Remove kretprobe hash" */
#ifdef PROBE_KRETPROBE_INSTANCES
#include <linux/sched.h>
size_t probe = offsetof(struct task_struct, kretprobe_instances);
#endif

/* 5.17, "panic: use error_report_end tracepoint on warnings" */
#ifdef PROBE_WARN_TRACEPOINT
#include <trace/events/error_report.h>
int probe = ERROR_DETECTOR_WARN;
#endif

/* Tasks and modules */

/* 5.16, "mm: create a new system state and fix core_kernel_text()" */
#ifdef PROBE_FREEING_INITMEM
#include <linux/kernel.h>
int probe = SYSTEM_FREEING_INITMEM;
#endif

/* 6.4, "module: replace module_layout with module_memory" */
#ifdef PROBE_MODULE_MEMORY
#include <linux/module.h>
size_t probe = offsetof(struct module, mem[MOD_TEXT]);
#endif

/* Files and memory */

/* 5.19, "fs: Introduce aops->read_folio" */
#ifdef PROBE_READ_FOLIO
#include <linux/fs.h>
size_t probe = offsetof(const struct address_space_operations, read_folio);
#endif

/* 6.6, "fs: add ctime accessors infrastructure" */
#ifdef PROBE_INODE_GET_CTIME
#include <linux/fs.h>
void *probe = inode_get_ctime;
#endif

/* 6.7, "fs: new accessor methods for atime and mtime" */
#ifdef PROBE_INODE_GET_MTIME
#include <linux/fs.h>
void *probe = inode_get_mtime;
#endif

/* 6.7, "fs: create helper file_user_path() for user displayed mapped file..." */
#ifdef PROBE_FILE_USER_PATH
#include <linux/fs.h>
void *probe = file_user_path;
#endif

/* 6.7, "mm: shrinker: add infrastructure for dynamically allocating shrinker" */
#ifdef PROBE_SHRINKER_ALLOC
#include <linux/fs.h>
#include <linux/shrinker.h>
void *probe = shrinker_alloc;
#endif

/* 6.0, "mm: shrinkers: provide shrinkers with names" */
#ifdef PROBE_SHRINKER_NAME
#include <linux/fs.h>
#include <linux/shrinker.h>
typeof(register_shrinker(NULL, "name")) probe;
#endif

/* arm64 */

/* 5.16, "arm64/sve: Use accessor functions for vector lengths in thread_struct" */
#ifdef PROBE_THREAD_GET_SVE_VL
#include <linux/sched.h>
void *probe = thread_get_sve_vl;
#endif

/* x86 */

/* 6.3, "x86/unwind/orc: Add 'signal' field to ORC metadata" */
#ifdef PROBE_ORC_SIGNAL
#include <asm/orc_types.h>
struct orc_entry probe = { .signal = 1 };
#endif

/* Until 6.4, "x86,objtool: Split UNWIND_HINT_EMPTY in two" */
#ifdef PROBE_ORC_END
#include <asm/orc_types.h>
struct orc_entry probe = { .end = 1 };
#endif

/*
 * 5.12, "x86/unwind/orc: Change REG_SP_INDIRECT". It shows in no header, but
 * was made for "x86/irq: Provide macro for inlining irq stack switching".
 */
#ifdef PROBE_ORC_STACK_SWITCH
#include <linux/interrupt.h>
#include <asm/irq_stack.h>
#ifndef call_on_irqstack
#error
#endif
#endif
