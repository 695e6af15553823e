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
#include <linux/rbtree.h>
#include <linux/seq_file.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

/* 5.11, "irq_work: Cleanup" */
#ifndef IRQ_WORK_INIT_HARD
#define IRQ_WORK_INIT_HARD(function)                                 \
	((struct irq_work){ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), \
			    .func = (function) })
#endif

/* 5.14, "lib/string_helpers: introduce ESCAPE_NAP..." and its series */
#ifndef ESCAPE_NAP
#define seq_escape_str(out, text, flags, more) dwu_escape_nap(out, text, more)

static inline void dwu_escape_nap(struct seq_file *out, const char *text,
				  const char *more)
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

#ifndef DWU_HAVE_RB_FIND
static inline struct rb_node *
rb_find(const void *key, const struct rb_root *tree,
	int (*compare)(const void *key, const struct rb_node *node))
{
	struct rb_node *at = tree->rb_node;
	int order;

	while (at && (order = compare(key, at)))
		at = order < 0 ? at->rb_left : at->rb_right;
	return at;
}

static inline void rb_add(struct rb_node *node, struct rb_root *tree,
			  bool (*less)(struct rb_node *a,
				       const struct rb_node *b))
{
	struct rb_node **place = &tree->rb_node, *above = NULL;

	while (*place) {
		above = *place;
		place = less(node, above) ? &above->rb_left : &above->rb_right;
	}
	rb_link_node(node, above, place);
	rb_insert_color(node, tree);
}
#endif

#ifndef DWU_HAVE_VMA_LOOKUP
#define vma_lookup(mm, addr) find_vma_intersection(mm, addr, (addr) + 1)
#endif

/* 6.1, "mm: add VMA iterator" */
#ifndef VMA_ITERATOR
struct vma_iterator {
	struct mm_struct *mm;
	unsigned long from;
};

static inline struct vm_area_struct *vma_find(struct vma_iterator *vmi,
					      unsigned long end)
{
	struct vm_area_struct *vma = find_vma(vmi->mm, vmi->from);

	if (!vma || vma->vm_start >= end)
		return NULL;
	vmi->from = vma->vm_end;
	return vma;
}

#define VMA_ITERATOR(name, mm, from) struct vma_iterator name = { mm, from }
#define for_each_vma_range(vmi, vma, end) \
	while (((vma) = vma_find(&(vmi), end)))
#define for_each_vma(vmi, vma) for_each_vma_range(vmi, vma, ULONG_MAX)
#endif

/* 5.17, "fuse: move FUSE_SUPER_MAGIC definition to magic.h" */
#ifndef FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC 0x65735546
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

#ifdef CONFIG_ARM64
#include <asm/pointer_auth.h>
/* 6.4, "arm64: use XPACLRI to strip PAC" */
#ifndef ptrauth_strip_kernel_insn_pac
#define ptrauth_strip_kernel_insn_pac ptrauth_strip_insn_pac
#define ptrauth_strip_user_insn_pac ptrauth_strip_insn_pac
#endif
#endif

#endif /* DWU_BACKPORTS_H */
