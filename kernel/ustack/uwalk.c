// SPDX-License-Identifier: GPL-2.0
/*
 * The walk's environment for the current task's user stack. A rule can read
 * that task's user memory, where it is resident, and nothing else.
 */
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "arch_user.h"
#include "core/walk/run.h"
#include "core/walk/user.h"
#include "percpu/percpu.h"
#include "ustack/account.h"
#include "ustack/space.h"
#include "ustack/track.h"
#include "ustack/uprobes.h"
#include "ustack/ustack.h"

/**
 * struct dwu_uwalk - a walk over a user stack; owned by one context
 * @walk: the portable part
 * @regs: the first frame's registers
 * @snapshot: the task's code
 * @mapping: the part of it that a rule was last found in
 * @user_mask: clears the bits that no user address has
 */
struct dwu_uwalk {
	struct dwu_walk walk;
	struct pt_regs *regs;
	const struct dwu_snapshot *snapshot;
	const struct dwu_mapping *mapping;
	unsigned long user_mask;
};

static const struct dwu_mapping nowhere;

#ifndef CONFIG_X86
enum dwu_end dwu_arch_user_guess(struct dwu_walk *w, struct dwu_frame *caller,
				 struct dwu_regs *regs);
#endif

static struct dwu_uwalk *uwalk_of(struct dwu_walk *w)
{
	return container_of(w, struct dwu_uwalk, walk);
}

/* The mask keeps a mispredicted bounds check from reaching kernel memory. */
static __always_inline bool peek(struct dwu_walk *w, unsigned long addr,
				 unsigned long *value)
{
	addr &= uwalk_of(w)->user_mask;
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

/* Whole aligned words never straddle a page, so all that is there is read. */
static unsigned int read_code(void *walk, unsigned long addr, void *buffer,
			      unsigned int size)
{
	unsigned long words[DWU_TEXT_WINDOW / sizeof(long) + 1];
	unsigned int skip = addr % sizeof(long), count = 0;
	unsigned long __user *from = (unsigned long __user *)(addr - skip);

	if (!user_read_access_begin(from, sizeof(words)))
		return 0;
	for (; count < ARRAY_SIZE(words); count++)
		unsafe_get_user(words[count], from + count, fault);
fault:
	user_read_access_end();
	if (!count)
		return 0;
	size = min_t(unsigned int, size, count * sizeof(long) - skip);
	memcpy(buffer, (u8 *)words + skip, size);
	return size;
}

static const struct dwu_mapping *mapping_at(struct dwu_uwalk *uw,
					    unsigned long addr)
{
	const struct dwu_mapping *mapping = uw->mapping;

	if (addr >= mapping->start && addr < mapping->end)
		return mapping;
	mapping = dwu_snapshot_find(uw->snapshot, addr, addr + 1);
	if (mapping)
		uw->mapping = mapping;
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

static struct dwu_found find(struct dwu_walk *w, struct dwu_frame *frame)
{
	struct dwu_uwalk *uw = uwalk_of(w);
	const struct dwu_mapping *mapping;
	const struct dwu_table *table;

	frame->pc = dwu_arch_user_strip(frame->pc);
	dwu_uprobes_undo(uw->snapshot, frame);

	/* A signal trampoline can be the first thing in its mapping. */
	mapping = mapping_at(uw, frame->pc) ?:
			  mapping_at(uw, dwu_frame_site(frame));
	if (!mapping)
		return (struct dwu_found){ unmapped(frame) };

	table = rcu_dereference_sched(mapping->file->table);
	if (!table)
		return (struct dwu_found){ without_table(mapping->file) };
	return dwu_user_rule(w, frame, table, frame->pc - mapping->bias);
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	dwu_arch_regs_from_regs(regs, uwalk_of(w)->regs);
}

static enum dwu_end fallback(struct dwu_walk *w, struct dwu_frame *caller,
			     struct dwu_regs *regs)
{
	unsigned long start = current->mm->start_stack;

	/* A program's entry may have no CFI to say that it has no caller. */
	if (w->at.sp == start || (w->reader && dwu_no_frame_below(w, start)))
		return DWU_END_COMPLETE;
#ifdef CONFIG_X86
	return DWU_END_NO_CFI;
#else
	if (w->reader)
		return DWU_END_NO_CFI;
	return dwu_arch_user_guess(w, caller, regs);
#endif
}

static bool is_constant(struct dwu_walk *w, unsigned long pc)
{
	const struct dwu_mapping *mapping = mapping_at(uwalk_of(w), pc);

	return mapping && mapping->file != &dwu_file_uprobes &&
	       READ_ONCE(mapping->file->error) != DWU_ERR_NOT_ELF;
}

static const struct dwu_walk_ops user_ops = {
	.find = find,
	.read = read_user,
	.first_regs = first_regs,
	.fallback = fallback,
	.is_constant = is_constant,
	.pseudo_reg = dwu_arch_user_pseudo_reg,
};

const struct dwu_walk_type *dwu_user_walk_type(void)
{
	static const struct dwu_walk_type type = {
		.name = "dwunwind_user_frame",
		.size = sizeof(struct dwu_uwalk),
		.abi = &DWU_ABI,
		.ops = &user_ops,
		.other_source = DWU_FROM_CODE,
		.read_code = read_code,
	};

	return &type;
}

/* If not, the kernel's own walker serves this sample. For any context. */
bool dwu_user_can_walk(void)
{
	struct dwu_walk *w;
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

	w = dwu_walk_get(DWU_USER);
	if (w) {
		dwu_track_kick();
		memset(&w->progress, 0, sizeof(w->progress));
		w->end = DWU_END_NO_TABLE;
		dwu_walk_put(w);
	}
	return false;
}

static __always_inline struct dwu_uwalk *begin(struct pt_regs *regs)
{
	struct dwu_walk *w = dwu_walk_get(DWU_USER);
	struct dwu_uwalk *uw = uwalk_of(w);

	if (unlikely(!w))
		return NULL;
	pagefault_disable();
	dwu_arch_frame_from_regs(&w->at, regs);

	uw->snapshot = dwu_space_snapshot(current->mm);
	if (unlikely(!uw->snapshot || !dwu_arch_can_read_user())) {
		memset(&w->progress, 0, sizeof(w->progress));
		w->end = uw->snapshot ? DWU_END_BAD_STACK : DWU_END_NO_TABLE;
		uw->snapshot = NULL;
		return uw;
	}

	uw->regs = regs;
	uw->mapping = &nowhere;
	w->salt = uw->snapshot->salt;
	w->stack_first = 0;
	w->stack_last = TASK_SIZE_MAX - sizeof(long);
	uw->user_mask = ULONG_MAX >> __builtin_clzl(w->stack_last);
	dwu_walk_begin(w, find);
	return uw;
}

static noinline void note_cut(struct dwu_uwalk *uw)
{
	const struct dwu_walk *w = &uw->walk;
	const struct dwu_mapping *mapping =
		mapping_at(uw, dwu_frame_site(&w->at));
	enum dwu_end reason = w->end ?: DWU_END_DEPTH_LIMIT;

	if (uw->snapshot->count == DWU_MAX_MAPPINGS &&
	    (!mapping || reason == DWU_END_BAD_PC))
		dwu_file_note_cut(&dwu_file_unlisted, 0, reason);
	else if (!mapping)
		dwu_file_note_cut(&dwu_file_unmapped, 0, reason);
	else
		dwu_file_note_cut(mapping->file, w->at.pc - mapping->bias,
				  reason);
}

static __always_inline void end(struct dwu_uwalk *uw)
{
	if (uw->walk.end != DWU_END_COMPLETE && uw->snapshot)
		note_cut(uw);
	pagefault_enable();
	dwu_walk_put(&uw->walk);
}

static noinline unsigned int run(struct dwu_uwalk *uw, unsigned long *store,
				 unsigned int size)
{
	return dwu_walk_run(&uw->walk, store, size, follow, find);
}

/* Stores the PC and the return addresses. Call dwu_user_can_walk() first. */
unsigned int dwu_user_save(struct pt_regs *regs, unsigned long *store,
			   unsigned int size)
{
	struct dwu_uwalk *uw;
	unsigned int count;

	if (!size)
		return 0;
	store[0] = instruction_pointer(regs);
	uw = begin(regs);
	if (unlikely(!uw))
		return 1;

	store[0] = uw->walk.at.pc;
	count = 1 + run(uw, store + 1, size - 1);
	end(uw);
	return count;
}

/* Our arch_stack_walk_user(). */
void dwu_user_consume(bool (*consume)(void *cookie, unsigned long pc),
		      void *cookie, struct pt_regs *regs)
{
	struct dwu_uwalk *uw = begin(regs);
	unsigned long pc;

	dwu_track_extend();
	if (!uw) {
		consume(cookie, instruction_pointer(regs));
		return;
	}
	while (consume(cookie, uw->walk.at.pc) && run(uw, &pc, 1))
		;
	end(uw);
}
