/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A walk of the current task's user stack that needs no tracking. It looks at
 * the VMAs, and takes each frame's CFI from the page cache. It waits for nothing
 * and allocates nothing.
 *
 * Before an OOM kill, the kernel evicts just those pages. So a walk can be set
 * aside, with a copy of the stack, for a worker that may wait for the disk.
 */
#ifndef DWU_UNTRACKED_H
#define DWU_UNTRACKED_H

#include "core/code/reader.h"
#include "core/source/lookup.h"
#include "core/walk/walk.h"
#include "ustack/memory.h"

#define DWU_UNTRACKED_MAPPINGS 96
#define DWU_UNTRACKED_RULES 4U

/**
 * struct dwu_code - a mapping of code
 * @start: its first address
 * @end: the address after its last
 * @bias: an address less this is its offset in @file or @vdso
 * @file: NULL for anonymous code. The VMA holds it until the walk is set aside.
 * @vdso: the kernel's copy of the vDSO, if it is that and there is one
 * @is_vdso: it is the vDSO
 * @patience: for dwu_fetch()
 */
struct dwu_code {
	unsigned long start;
	unsigned long end;
	unsigned long bias;
	struct file *file;
	struct dwu_extent vdso;
	bool is_vdso;
	long patience;
};

/* @offset counts from the file's first segment if @id_size is not 0. */
struct dwu_place {
	u64 offset;
	unsigned int id_size;
	u8 id[DWU_MAX_BUILD_ID];
};

/**
 * struct dwu_untracked - such a walk; too large for a stack
 * @walk: the portable part. Its @at is the current frame.
 * @mm: the task's, locked for reading; NULL once the walk has been set aside
 * @lacks_pages: the walk has ended for want of pages that a disk has
 * @lacked_file: some read of a file's CFI or headers has failed for that reason
 * @lacked_code: likewise for code, in this step
 * @spent: the &dwu_walk.work of all steps
 * @first: the frame from which the walk began, or would go on
 * @first_regs: its registers
 * @start_stack: as in the mm
 * @stack: the copy, for a walk that has been set aside
 * @stack_at: its address in the task
 * @nr_code: how many mappings have been put in @code, which is a ring
 * @code: the mappings that the walk has met
 * @opened: the one whose file @image is
 * @is_elf: @image is valid
 * @elf: reads that file
 * @image: see above
 * @nr_rules: how many have been put in @rules, which is a ring
 * @rules: the last few, since a step asks for each more than once
 * @lookup: for those
 * @regs: for @walk
 * @counts: likewise
 * @reader: likewise
 * @memory: the state of its reads
 * @ending: unlocks @mm for a caller that has interrupts off
 * @rcu: for freeing after that
 */
struct dwu_untracked {
	struct dwu_walk walk;
	struct mm_struct *mm;
	bool lacks_pages;
	bool lacked_file;
	struct dwu_memory memory;

	/* private: */
	bool lacked_code;
	unsigned long spent;
	struct dwu_frame first;
	struct dwu_regs first_regs;
	unsigned long start_stack;
	struct dwu_extent stack;
	unsigned long stack_at;
	unsigned int nr_code;
	struct dwu_code code[DWU_UNTRACKED_MAPPINGS];
	struct dwu_code *opened;
	bool is_elf;
	struct dwu_elf elf;
	struct dwu_image image;
	unsigned int nr_rules;
	struct dwu_known_rule {
		unsigned long pc;
		bool exact;
		struct dwu_found found;
		struct dwu_lone_rule lone;
	} rules[DWU_UNTRACKED_RULES];
	struct dwu_lookup lookup;
	struct dwu_regs regs[2];
	struct dwu_counts counts;
	struct dwu_code_reader reader;
	struct irq_work ending;
	struct rcu_head rcu;
};

int dwu_untracked_init(void);
void dwu_untracked_exit(void);

int dwu_untracked_begin(struct dwu_untracked *u);
bool dwu_untracked_step(struct dwu_untracked *u);
void dwu_untracked_end(struct dwu_untracked *u);

struct dwu_code *dwu_untracked_code(struct dwu_untracked *u,
				    unsigned long addr);
struct dwu_image *dwu_untracked_image(struct dwu_untracked *u,
				      struct dwu_code *code);
void dwu_untracked_place(struct dwu_untracked *u, struct dwu_code *code,
			 unsigned long pc, struct dwu_place *place);

void dwu_untracked_set_aside(struct dwu_untracked *u, const unsigned long *pcs,
			     unsigned int count, void *buffer, size_t size);
void dwu_untracked_resume(struct dwu_untracked *u);

unsigned int dwu_untracked_save(unsigned long *store, unsigned int size);

#endif /* DWU_UNTRACKED_H */
