/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives older kernels the interfaces of newer ones, as far as we use them.
 * probes.c names the commit behind each DWU_HAVE_ macro.
 */
#ifndef DWU_BACKPORTS_H
#define DWU_BACKPORTS_H

#include <dwu_probed.h>
#include <linux/ctype.h>
#include <linux/fs.h>
#include <linux/irq_work.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/seq_file.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>
#include <linux/uaccess.h>

/* 5.11, "irq_work: Cleanup" */
#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function)                                 \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), \
			    .func = (function) })
#endif

/* 5.13, "add support for Clang CFI" */
#ifndef __nocfi
#define __nocfi
#endif

/* 5.14, "lib/string_helpers: introduce ESCAPE_NAP..." and its series */
#ifndef ESCAPE_NAP
#define ESCAPE_NAP 0
#define ESCAPE_APPEND 0
#define seq_escape_str dwu_escape_nap

static inline void dwu_escape_nap(struct seq_file *out, const char *text,
				  unsigned int flags, const char *more)
{
	for (; *text; text++) {
		if (isascii(*text) && isprint(*text) && !strchr(more, *text))
			seq_putc(out, *text);
		else
			seq_printf(out, "\\%03o", (u8)*text);
	}
}
#endif

#ifdef DWU_UNEXPORTED_find_ge_pid
#define find_ge_pid(nr, ns) \
	((struct pid *)idr_get_next(&(ns)->idr, &(int){ nr }))
#endif

/* If the process has just ended, one of our threads then tears it down. */
#ifdef DWU_UNEXPORTED_mmput_async
#define mmput_async mmput
#endif

/* 5.17, "fuse: move FUSE_SUPER_MAGIC definition to magic.h" */
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
#endif

/* 6.4, "fork/vm: Move common PF_IO_WORKER behavior to new flag" */
#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif

/*
 * NUMA balancing takes pages away, and the page tables can be read with only
 * interrupts off. The second option was renamed in 6.10.
 */
#if defined(CONFIG_NUMA_BALANCING) && \
	(defined(CONFIG_HAVE_GUP_FAST) || defined(CONFIG_HAVE_FAST_GUP))
#define DWU_HAS_HINTED_PAGES 1
#endif

#ifndef DWU_HAVE_READ_FOLIO
#define read_folio readpage
#endif

#ifndef DWU_HAVE_FREEING_INITMEM
#define SYSTEM_FREEING_INITMEM SYSTEM_RUNNING
#endif

#ifndef DWU_HAVE_INODE_GET_CTIME
#define inode_get_ctime(inode) ((inode)->i_ctime)
#endif

#ifndef DWU_HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

#ifndef DWU_HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

#ifndef DWU_HAVE_SHRINKER_ALLOC
static inline struct shrinker *shrinker_alloc(unsigned int flags,
					      const char *name)
{
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);

	if (shrinker)
		shrinker->seeks = DEFAULT_SEEKS;
	return shrinker;
}

/* If this fails for lack of memory, we do without. */
static inline void shrinker_register(struct shrinker *shrinker)
{
#ifdef DWU_HAVE_SHRINKER_NAME
	register_shrinker(shrinker, KBUILD_MODNAME);
#else
	register_shrinker(shrinker);
#endif
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}
#endif

/* Absent where there was set_fs(), as on arm64 until 5.11. */
#ifndef TASK_SIZE_MAX
#define TASK_SIZE_MAX TASK_SIZE
#endif

/* Page faults are off. The quick way is absent there as well. */
static __always_inline bool dwu_get_kernel_u32(u32 *to, const u32 *from)
{
#ifdef __get_kernel_nofault
	__get_kernel_nofault(to, from, u32, fault);
	return true;
fault:
	return false;
#else
	return !copy_from_kernel_nofault(to, from, sizeof(*to));
#endif
}

#ifdef CONFIG_ARM64
#ifndef DWU_HAVE_THREAD_GET_SVE_VL
#define thread_get_sve_vl(thread) ((thread)->sve_vl)
#endif

#include <asm/pointer_auth.h>
/* 6.4, "arm64: use XPACLRI to strip PAC" */
#ifndef ptrauth_strip_kernel_insn_pac
#define ptrauth_strip_kernel_insn_pac ptrauth_strip_insn_pac
#define ptrauth_strip_user_insn_pac ptrauth_strip_insn_pac
#endif
#endif

#endif /* DWU_BACKPORTS_H */
