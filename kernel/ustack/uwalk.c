// SPDX-License-Identifier: GPL-2.0
/*
 * The walk's environment for the current task's user stack. A rule can read
 * that task's user memory, where it is resident, and nothing else.
 */
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "arch_user.h"
#include "ustack/account.h"
#include "ustack/space.h"
#include "ustack/track.h"
#include "ustack/uprobes.h"
#include "ustack/ustack.h"
#include "core/walk/guess.h"
#include "core/walk/run.h"

static const struct dwu_mapping nowhere;

/* The mask keeps a mispredicted bounds check from reaching kernel memory. */
static __always_inline bool peek(struct dwu_walk *w, unsigned long addr,
				 unsigned long *value)
{
	addr &= dwu_walker_of(w)->user_mask;
	unsafe_get_user(*value, (unsigned long __user *)addr, fault);
	return true;
fault:
	return false;
}

static noinline enum dwu_pause
follow(struct dwu_walk *w, struct dwu_output *out, struct dwu_frame *caller)
{
	enum dwu_pause pause;

	/* This only opens access; the walk's own bounds cover each read. */
	if (!user_read_access_begin((void __user *)PAGE_SIZE, 1))
		return DWU_PAUSE_STUCK;
	pause = dwu_follow(w, out, caller, peek, dwu_arch_user_strip);
	user_read_access_end();
	return pause;
}

static bool read_user(struct dwu_walk *w, unsigned long addr, unsigned int size,
		      unsigned long *value)
{
	int err;

	if (size == sizeof(*value))
		return !get_user(*value, (unsigned long __user *)addr);
	if (size == 1)
		err = get_user(*value, (u8 __user *)addr);
	else if (size == 2)
		err = get_user(*value, (u16 __user *)addr);
	else
		err = get_user(*value, (u32 __user *)addr);
	/* RISC-V's get_user() extends the sign, whatever the type. */
	*value &= BIT_ULL(size * BITS_PER_BYTE) - 1;
	return !err;
}

static const struct dwu_mapping *mapping_at(struct dwu_walker *walker,
					    unsigned long addr)
{
	const struct dwu_mapping *mapping = walker->mapping;

	if (addr >= mapping->start && addr < mapping->end)
		return mapping;
	mapping = dwu_snapshot_find(walker->snapshot, addr, addr + 1);
	if (mapping)
		walker->mapping = mapping;
	return mapping;
}

static noinline const struct dwu_rule *unmapped(const struct dwu_frame *frame)
{
	struct dwu_space *space = dwu_space_find(current->mm);

	/* What the CPU runs is code, whatever the snapshot says. */
	if (frame->exact || !space || READ_ONCE(space->stale_end))
		dwu_track_kick();
	return NULL;
}

static const struct dwu_rule *without_table(const struct dwu_file *file)
{
	enum dwu_error error = READ_ONCE(file->error);

	/* One address there stands for many, so it must not be cached. */
	if (file == &dwu_file_uprobes)
		return &dwu_rule_no_table;
	if (error == DWU_ERR_NO_CFI || error == DWU_ERR_NOT_ELF)
		return &dwu_rule_no_cfi;
	if (dwu_file_wants_table(file, dwu_user_of(current)))
		dwu_track_kick();
	return &dwu_rule_no_table;
}

static const struct dwu_rule *find(struct dwu_walk *w, struct dwu_frame *frame)
{
	struct dwu_walker *walker = dwu_walker_of(w);
	const struct dwu_mapping *mapping;
	const struct dwu_table *table;

	frame->pc = dwu_arch_user_strip(frame->pc);
	dwu_uprobes_undo(walker->snapshot, frame);

	/* A signal trampoline can be the first thing in its mapping. */
	mapping = mapping_at(walker, frame->pc) ?:
			  mapping_at(walker, dwu_frame_site(frame));
	if (!mapping)
		return unmapped(frame);

	table = rcu_dereference_sched(mapping->file->table);
	if (!table)
		return without_table(mapping->file);
	return dwu_user_rule(w, frame, table, frame->pc - mapping->bias);
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	dwu_arch_regs_from_regs(regs, dwu_walker_of(w)->regs);
}

static enum dwu_end fallback(struct dwu_walk *w, struct dwu_frame *caller,
			     struct dwu_regs *regs)
{
	/* The dynamic linker's entry has no CFI, and no caller either. */
	if (w->at.sp == current->mm->start_stack)
		return DWU_END_COMPLETE;
	return dwu_arch_user_guess(w, caller, regs);
}

static const struct dwu_walk_ops user_ops = {
	.find = find,
	.read = read_user,
	.first_regs = first_regs,
	.fallback = fallback,
	.pseudo_reg = dwu_arch_user_pseudo_reg,
};

/* If not, the kernel's own walker serves this sample. For any context. */
bool dwu_user_can_walk(void)
{
	struct dwu_walker *walker;
	bool ready;

	if (!current->mm || current->flags & PF_KTHREAD ||
	    !dwu_arch_user_is_native(task_pt_regs(current)) ||
	    !rcu_is_watching())
		return false;

	preempt_disable_notrace();
	ready = dwu_space_snapshot(current->mm);
	preempt_enable_notrace();
	if (likely(ready))
		return true;

	walker = dwu_walker_get();
	if (walker) {
		dwu_track_kick();
		memset(&walker->walk.progress, 0,
		       sizeof(walker->walk.progress));
		walker->walk.end = DWU_END_NO_TABLE;
		dwu_walker_put(walker, &walker->stats->user);
	}
	return false;
}

static __always_inline struct dwu_walker *begin(struct pt_regs *regs)
{
	struct dwu_walker *walker = dwu_walker_get();
	struct dwu_walk *w;

	if (unlikely(!walker))
		return NULL;
	w = &walker->walk;
	pagefault_disable();
	dwu_arch_frame_from_regs(&w->at, regs);

	walker->snapshot = dwu_space_snapshot(current->mm);
	if (unlikely(!walker->snapshot || !dwu_arch_can_read_user())) {
		memset(&w->progress, 0, sizeof(w->progress));
		w->end = walker->snapshot ? DWU_END_BAD_STACK :
					    DWU_END_NO_TABLE;
		walker->snapshot = NULL;
		return walker;
	}

	walker->regs = regs;
	walker->mapping = &nowhere;
	w->ops = &user_ops;
	w->salt = walker->snapshot->salt;
	w->stack_first = 0;
	w->stack_last = TASK_SIZE_MAX - sizeof(long);
	walker->user_mask = ULONG_MAX >> __builtin_clzl(w->stack_last);
	dwu_walk_begin(w, find);
	return walker;
}

static noinline void note_cut(struct dwu_walker *walker)
{
	const struct dwu_walk *w = &walker->walk;
	const struct dwu_mapping *mapping =
		mapping_at(walker, dwu_frame_site(&w->at));
	enum dwu_end reason = w->end ?: DWU_END_DEPTH_LIMIT;

	if (walker->snapshot->count == DWU_MAX_MAPPINGS &&
	    (!mapping || reason == DWU_END_BAD_PC))
		dwu_file_note_cut(&dwu_file_unlisted, 0, reason);
	else if (!mapping)
		dwu_file_note_cut(&dwu_file_unmapped, 0, reason);
	else
		dwu_file_note_cut(mapping->file, w->at.pc - mapping->bias,
				  reason);
}

static __always_inline void end(struct dwu_walker *walker)
{
	if (walker->walk.end != DWU_END_COMPLETE && walker->snapshot)
		note_cut(walker);
	pagefault_enable();
	dwu_walker_put(walker, &walker->stats->user);
}

static noinline unsigned int run(struct dwu_walker *walker,
				 unsigned long *store, unsigned int size)
{
	return dwu_walk_run(&walker->walk, store, size, follow, find);
}

/* Stores the PC and the return addresses. Call dwu_user_can_walk() first. */
unsigned int dwu_user_save(struct pt_regs *regs, unsigned long *store,
			   unsigned int size)
{
	struct dwu_walker *walker;
	unsigned int count;

	if (!size)
		return 0;
	store[0] = instruction_pointer(regs);
	walker = begin(regs);
	if (unlikely(!walker))
		return 1;

	store[0] = walker->walk.at.pc;
	count = 1 + run(walker, store + 1, size - 1);
	end(walker);
	return count;
}

/* Our arch_stack_walk_user(). */
void dwu_user_consume(bool (*consume)(void *cookie, unsigned long pc),
		      void *cookie, struct pt_regs *regs)
{
	struct dwu_walker *walker = begin(regs);

	dwu_track_extend();
	if (!walker) {
		consume(cookie, instruction_pointer(regs));
		return;
	}
	while (consume(cookie, walker->walk.at.pc) &&
	       run(walker, walker->skipped, 1))
		;
	end(walker);
}
