// SPDX-License-Identifier: GPL-2.0
/*
 * The walk's environment for the current task's user stack. A rule can read
 * that task's user memory, where it is resident, and nothing else.
 */
#include <linux/sched/clock.h>

#include "arch/arch.h"
#include "arch_user.h"
#include "core/walk/learn.h"
#include "core/walk/methods.h"
#include "core/walk/run.h"
#include "core/walk/user.h"
#include "percpu/percpu.h"
#include "ustack/filecode.h"
#include "ustack/interp.h"
#include "ustack/memory.h"
#include "ustack/session.h"
#include "ustack/space.h"
#include "ustack/tables.h"
#include "ustack/transit.h"
#include "ustack/uprobes.h"
#include "ustack/ustack.h"
#include "ustack/work.h"

/* For the unhurried walks that follow one sample */
#define MAX_PASSES 4
#define MAX_LEARNT_FRAMES 1024
/* What a page fault costs, in the units of &dwu_walk.work. */
#define FAULT_WORK 12

/**
 * struct dwu_uwalk - a walk over a user stack; owned by one context
 * @walk: the portable part
 * @regs: the first frame's registers
 * @space: the task's address space; NULL if it is not known yet
 * @map: its code; NULL likewise
 * @mapping: the part of that where a rule was last found
 * @memory: the state of its reads
 * @awaited: if it is learning, the last file that it found waiting for a table
 * @has_mmap_lock: it is unhurried, and may look at the VMAs
 */
struct dwu_uwalk {
	struct dwu_walk walk;
	struct pt_regs *regs;
	struct dwu_space *space;
	struct dwu_map *map;
	const struct dwu_mapping *mapping;
	struct dwu_memory memory;
	struct dwu_file *awaited;
	bool has_mmap_lock;
};

static const struct dwu_mapping nowhere;
/* Until a process is known, any address may be code, as for the kernel's walk. */
static const struct dwu_mapping anywhere = { .end = ULONG_MAX };
static u64 salt_of_unknown;

/* Cuts that are in no code. */
static struct dwu_label unmapped = { "[unmapped]" };
static struct dwu_label unknown = { "[process not yet known]" };
static struct dwu_label in_transit = { "[registers in transit]" };
static struct dwu_label no_memory = { "[no memory for mappings]" };

static DEFINE_PER_CPU(unsigned long, nr_compat_samples);
/* Walks that only learn are counted apart from those that give a stack. */
static DEFINE_PER_CPU(struct dwu_counts, learning_counts);
/* By local_clock(), when this CPU may next be asked for one. */
static DEFINE_PER_CPU(u64, learn_at);

static struct dwu_uwalk *uwalk_of(struct dwu_walk *w)
{
	return container_of(w, struct dwu_uwalk, walk);
}

static __always_inline bool peek(struct dwu_walk *w, unsigned long addr,
				 unsigned long *value)
{
	return dwu_memory_peek(&uwalk_of(w)->memory, addr, value);
}

static __always_inline void charge_faults(struct dwu_uwalk *uw,
					  unsigned int before)
{
	if (unlikely(uw->memory.nr_faults))
		uw->walk.work += (uw->memory.nr_faults - before) * FAULT_WORK;
}

static bool read_user(struct dwu_walk *w, unsigned long addr, unsigned int size,
		      unsigned long *value)
{
	struct dwu_uwalk *uw = uwalk_of(w);
	unsigned int nr_faults = uw->memory.nr_faults;
	bool is_read = dwu_memory_get(&uw->memory, addr, size, value);

	charge_faults(uw, nr_faults);
	return is_read;
}

static unsigned int read_code(void *walk, unsigned long addr, void *buffer,
			      unsigned int size)
{
	struct dwu_uwalk *uw = uwalk_of(walk);
	unsigned int nr_faults = uw->memory.nr_faults;
	size_t done = dwu_memory_read(&uw->memory, addr, buffer, size);

	charge_faults(uw, nr_faults);
	return uw->has_mmap_lock ?
		       dwu_code_from_file(addr, buffer, done, size) :
		       done;
}

static noinline enum dwu_pause
follow_after_fault(struct dwu_walk *w, struct dwu_output *out, size_t sp_gap)
{
	return dwu_follow_with_sps(w, out, dwu_read_word, dwu_read_word,
				   dwu_arch_user_strip, dwu_not_dwarf(w),
				   sp_gap);
}

static __always_inline enum dwu_pause follow_with(struct dwu_walk *w,
						  struct dwu_output *out,
						  dwu_peek_t peek_code,
						  long not_dwarf, size_t sp_gap)
{
	const struct dwu_memory *memory = &uwalk_of(w)->memory;
	enum dwu_pause pause;

	/* This only opens access; the walk's own bounds cover each read. */
	if (likely(!memory->nr_faults) &&
	    user_read_access_begin((void __user *)PAGE_SIZE, 1)) {
		pause = dwu_follow_with_sps(w, out, peek, peek_code,
					    dwu_arch_user_strip, not_dwarf,
					    sp_gap);
		user_read_access_end();
		if (likely(!memory->nr_faults))
			return pause;
	}
	return follow_after_fault(w, out, sp_gap);
}

/* For a &struct dwu_native_stack. The current frame may come from a general step. */
static __always_inline enum dwu_pause follow_with_sps(struct dwu_walk *w,
						      struct dwu_output *out)
{
	out->next[DWU_MAX_INTERP_FRAMES - 1] = w->at.sp;
	return follow_with(w, out, peek, dwu_not_dwarf(w),
			   DWU_MAX_INTERP_FRAMES);
}

static noinline enum dwu_pause follow_with_guards(struct dwu_walk *w,
						  struct dwu_output *out)
{
	return follow_with(w, out, peek, DWU_NOT_DWARF, 0);
}

/* Frames with CFI have a loop of their own, which has no guards to check. */
static __always_inline enum dwu_pause follow(struct dwu_walk *w,
					     struct dwu_output *out)
{
	if (dwu_not_dwarf(w))
		return follow_with_guards(w, out);
	return follow_with(w, out, NULL, 0, 0);
}

static __always_inline const struct dwu_mapping *
mapping_at(struct dwu_uwalk *uw, unsigned long addr)
{
	const struct dwu_mapping *mapping = uw->mapping;

	if (addr >= READ_ONCE(mapping->start) && addr < READ_ONCE(mapping->end))
		return mapping;
	mapping = uw->map ? dwu_map_find(uw->map, addr) : NULL;
	if (mapping)
		uw->mapping = mapping;
	return mapping;
}

static noinline void request_rescan(struct dwu_space *space)
{
	if (!space || dwu_space_suspect(space))
		dwu_session_request_refresh();
}

static noinline const struct dwu_rule *
without_mapping(const struct dwu_uwalk *uw, const struct dwu_frame *frame)
{
	struct dwu_space *space = uw->space;

	/* What the CPU runs is code, whatever the map says. */
	if (uw->map && (frame->exact || READ_ONCE(space->stale.end) ||
			READ_ONCE(space->lacks_memory)))
		request_rescan(space);
	return NULL;
}

/* Until its table comes, a file is cached as having no CFI. */
static const struct dwu_rule *awaiting_table(struct dwu_uwalk *uw,
					     struct dwu_file *file)
{
	if (!READ_ONCE(file->nr_misses))
		WRITE_ONCE(file->nr_misses, 1);
	uw->awaited = file;
	return &dwu_rule_no_cfi;
}

static noinline const struct dwu_rule *without_table(struct dwu_uwalk *uw,
						     struct dwu_file *file)
{
	enum dwu_error error = file ? READ_ONCE(file->error) : DWU_ERR_NO_CFI;

	/* One address in the uprobes area stands for many, and is not cached. */
	if (!uw->map || file == &dwu_file_uprobes)
		return &dwu_rule_no_table;
	if (error == DWU_ERR_NO_CFI || error == DWU_ERR_NOT_ELF)
		return &dwu_rule_no_cfi;
	if (READ_ONCE(file->is_queued))
		return awaiting_table(uw, file);
	if (dwu_file_wants_table(file, dwu_user_of(current)))
		request_rescan(uw->space);
	return &dwu_rule_no_table;
}

static __always_inline struct dwu_found find(struct dwu_walk *w,
					     struct dwu_frame *frame)
{
	struct dwu_uwalk *uw = uwalk_of(w);
	const struct dwu_mapping *mapping;
	const struct dwu_table *table;

	frame->pc = dwu_arch_user_strip(frame->pc);
	dwu_uprobes_undo(w, uw->map, frame);

	/* A signal trampoline can be the first thing in its mapping. */
	mapping = mapping_at(uw, frame->pc) ?:
			  mapping_at(uw, dwu_frame_site(frame));
	if (!mapping)
		return (struct dwu_found){ without_mapping(uw, frame) };

	table = mapping->file ? rcu_dereference_sched(mapping->file->table) :
				NULL;
	if (!table)
		return (struct dwu_found){ without_table(uw, mapping->file) };
	return dwu_user_rule(w, frame, table, frame->pc - mapping->bias);
}

static noinline struct dwu_found find_outlined(struct dwu_walk *w,
					       struct dwu_frame *frame)
{
	return find(w, frame);
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	dwu_arch_regs_from_regs(regs, uwalk_of(w)->regs);
}

/* At a system call's tracepoint or a uprobe, the task can as well learn at once. */
static bool has_time(struct dwu_walk *w)
{
	return in_task() && !irqs_disabled();
}

static unsigned long stack_base(struct dwu_walk *w)
{
	return current->mm->start_stack;
}

/*
 * A process can write to its own copy of any code through /proc/self/mem, and
 * we would not know. So one user's processes teach no other user's.
 */
static struct dwu_code_key code_key(struct dwu_walk *w, unsigned long pc)
{
	struct dwu_uwalk *uw = uwalk_of(w);
	const struct dwu_mapping *mapping = mapping_at(uw, pc);
	u64 salt;

	if (!mapping || !mapping->is_constant)
		return (struct dwu_code_key){
			pc + (uw->map ? dwu_map_salt(uw->map) : w->salt),
			.is_generated = !mapping || !mapping->file,
		};
	salt = mapping->file->salt * (2ULL * dwu_user_of(current) + 1);
	return (struct dwu_code_key){ salt + pc - mapping->bias, true };
}

static const struct dwu_walk_ops user_ops = {
	.find = find_outlined,
	.read = read_user,
	.first_regs = first_regs,
	.code_key = code_key,
	.stack_base = stack_base,
	.has_time = has_time,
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

	salt_of_unknown = get_random_u64();
	return &type;
}

/* If not, the kernel's own walker serves this sample. For any context. */
bool dwu_user_can_walk(void)
{
	if (!dwu_is_user_thread(current) || !rcu_is_watching())
		return false;
	if (likely(dwu_arch_user_is_native(task_pt_regs(current))))
		return true;
	this_cpu_inc(nr_compat_samples);
	return false;
}

static noinline void give_up(struct dwu_walk *w, struct dwu_label *label)
{
	if (label)
		dwu_cuts_note(label, 0, DWU_END_BAD_STACK);
	memset(&w->progress, 0, sizeof(w->progress));
	w->end = DWU_END_BAD_STACK;
	dwu_walk_put(w);
}

/* Returns NULL if there is no walk, with the PC in *@pc if that is known. */
static __always_inline struct dwu_uwalk *begin(struct pt_regs *regs,
					       unsigned long *pc)
{
	struct dwu_walk *w = dwu_walk_get(DWU_USER);
	struct dwu_uwalk *uw = uwalk_of(w);

	*pc = instruction_pointer(regs);
	if (unlikely(!w))
		return NULL;
	if (unlikely(dwu_regs_are_in_transit())) {
		*pc = 0;
		give_up(w, &in_transit);
		return NULL;
	}
	if (unlikely(!dwu_arch_can_read_user())) {
		give_up(w, NULL);
		return NULL;
	}

	uw->space = dwu_space_find(current->mm);
	uw->map = dwu_space_map(uw->space);
	if (likely(uw->map)) {
		uw->mapping = &nowhere;
		w->salt = READ_ONCE(dwu_tables_salt) + dwu_map_salt(uw->map);
	} else {
		request_rescan(uw->space);
		uw->mapping = &anywhere;
		w->salt = salt_of_unknown;
	}

	pagefault_disable();
	dwu_arch_frame_from_regs(&w->at, regs);
	uw->regs = regs;
	dwu_memory_begin(&uw->memory);
	w->stack_first = 0;
	w->stack_last = TASK_SIZE_MAX - sizeof(long);
	dwu_walk_begin(w, find_outlined);
	dwu_count_sample(w);
	*pc = w->at.pc;
	return uw;
}

static bool is_queued(const struct dwu_mapping *mapping)
{
	return mapping && mapping->file &&
	       READ_ONCE(mapping->file->is_queued) &&
	       !rcu_access_pointer(mapping->file->table);
}

static noinline enum dwu_end note_cut(struct dwu_uwalk *uw)
{
	struct dwu_walk *w = &uw->walk;
	const struct dwu_mapping *mapping =
		mapping_at(uw, dwu_frame_site(&w->at));
	enum dwu_end reason = w->end ?: DWU_END_DEPTH_LIMIT;
	bool lacks_code = !uw->map || !mapping || reason == DWU_END_BAD_PC;

	if (!uw->map || (reason == DWU_END_NO_CFI && is_queued(mapping))) {
		w->end = reason = DWU_END_NO_TABLE;
		/* If the walk wants time, the one that learns will count the miss. */
		if (uw->map && !w->wants_time &&
		    dwu_file_note_miss(mapping->file))
			request_rescan(uw->space);
	}

	if (lacks_code && uw->space && READ_ONCE(uw->space->lacks_memory))
		dwu_cuts_note(&no_memory, 0, reason);
	else if (!uw->map)
		dwu_cuts_note(&unknown, 0, reason);
	else if (!mapping)
		dwu_cuts_note(&unmapped, 0, reason);
	else
		dwu_cuts_note(mapping->file ? &mapping->file->label : NULL,
			      w->at.pc - mapping->bias, reason);
	return reason;
}

static noinline unsigned int run(struct dwu_uwalk *uw, unsigned long *store,
				 unsigned int size)
{
	return dwu_walk_run(&uw->walk, store, size, follow, find);
}

/* Walks the stack only for the rules that this stores. Returns true if more is left. */
static bool learn_once(bool has_mmap_lock)
{
	unsigned long pcs[32];
	struct dwu_uwalk *uw = begin(task_pt_regs(current), pcs);
	struct dwu_walk *w = &uw->walk;
	struct dwu_counts *counts;
	bool wants_time;

	if (!uw)
		return false;
	counts = w->counts;
	w->counts = this_cpu_ptr(&learning_counts);
	w->is_learning = true;
	uw->has_mmap_lock = has_mmap_lock;
	uw->awaited = NULL;

	dwu_check_cfi(w);
	while (w->nr_frames < MAX_LEARNT_FRAMES &&
	       run(uw, pcs, ARRAY_SIZE(pcs)))
		;
	wants_time = w->wants_time;
	if (uw->awaited && dwu_file_note_miss(uw->awaited))
		request_rescan(uw->space);

	uw->has_mmap_lock = false;
	w->is_learning = false;
	w->counts = counts;
	pagefault_enable();
	dwu_walk_put_uncounted();
	return wants_time;
}

/*
 * Task work, after a sample that ran out of time. The task has not run since, so it
 * has the same stack. Preemption is on between the passes.
 */
static void learn(struct callback_head *head)
{
	bool wants_time = !(current->flags & PF_EXITING) && dwu_user_can_walk();

	for (int i = 0; wants_time && i < MAX_PASSES; i++) {
		bool locked = mmap_read_trylock(current->mm);
		u64 start = local_clock();

		wants_time = learn_once(locked);
		/* Leave the CPU to the programs for at least as long again. */
		this_cpu_write(learn_at, 2 * local_clock() - start);
		if (locked)
			mmap_read_unlock(current->mm);
		cond_resched();
	}
	dwu_work_done(container_of(head, struct dwu_work, head));
}

static noinline void ask_for_time(const struct dwu_uwalk *uw)
{
	u64 now = local_clock();

	/* More time is no help to a walk that has used up its failed reads. */
	if (!uw->map || now < this_cpu_read(learn_at) ||
	    uw->memory.nr_faults >= DWU_MAX_FAULTS)
		return;
	/* The interrupt that serves the request may itself be sampled. */
	this_cpu_write(learn_at, now + TICK_NSEC);
	dwu_session_request_work(learn);
}

static __always_inline enum dwu_end end(struct dwu_uwalk *uw)
{
	enum dwu_end why = uw->walk.end;

	if (unlikely(uw->walk.wants_time))
		ask_for_time(uw);
	if (why != DWU_END_COMPLETE)
		why = note_cut(uw);
	pagefault_enable();
	dwu_walk_put(&uw->walk);
	return why;
}

/* Returns how many frames it has stored, from the first on. */
static noinline unsigned int run_interpreted(struct dwu_uwalk *uw,
					     bool is_marked,
					     unsigned long *store,
					     unsigned int size)
{
	struct dwu_native_stack *native =
		dwu_interp_begin(uw->space, uw->map, is_marked);
	struct dwu_walk *w = &uw->walk;

	if (!native)
		return 1;
	native->pcs[0] = w->at.pc;
	native->count = 1 + dwu_walk_run(w, native->pcs + 1,
					 DWU_MAX_INTERP_FRAMES - 1,
					 follow_with_sps, find_outlined);
	native->sps[native->count - 1] = w->at.sp;
	native->is_complete = w->end == DWU_END_COMPLETE;
	if (!dwu_interp_end(native, &uw->memory, store, &size))
		w->end = DWU_END_DEPTH_LIMIT;
	return size;
}

/*
 * Stores the PC and the return addresses, and in *@why how the walk ended. With
 * @is_marked, it adds interpreted functions whatever the parameters say.
 * Call dwu_user_can_walk() first.
 */
unsigned int dwu_user_save(struct pt_regs *regs, unsigned long *store,
			   unsigned int size, bool is_marked, enum dwu_end *why)
{
	struct dwu_uwalk *uw;
	unsigned int count = 1;

	*why = DWU_END_BAD_STACK;
	if (!size)
		return 0;
	uw = begin(regs, store);
	if (unlikely(!uw))
		return !!store[0];

	if (unlikely(uw->map && READ_ONCE(uw->space->interp_at)))
		count = run_interpreted(uw, is_marked, store, size);
	count += run(uw, store + count, size - count);
	/* Give the caller as perf does, or it would be printed twice. */
	if (count > 1 && dwu_arch_perf_adds(regs, store[1]) &&
	    !dwu_is_sigreturn(&uw->walk, &(struct dwu_frame){ store[1] }))
		store[1]--;
	*why = end(uw);
	return count;
}

/* Our arch_stack_walk_user(). */
void dwu_user_consume(bool (*consume)(void *cookie, unsigned long pc),
		      void *cookie, struct pt_regs *regs)
{
	unsigned long pc;
	struct dwu_uwalk *uw = begin(regs, &pc);

	dwu_session_renew_lease();
	if (!uw) {
		if (pc)
			consume(cookie, pc);
		return;
	}
	while (consume(cookie, pc) && run(uw, &pc, 1))
		;
	end(uw);
}

static void show_methods(struct seq_file *out)
{
	struct dwu_counts sum;
	unsigned int cpu;

	dwu_counts_sum(DWU_USER, &sum);
	for_each_possible_cpu(cpu)
		dwu_counts_add(&sum, per_cpu_ptr(&learning_counts, cpu));
	for (enum dwu_method i = 0; i < DWU_NR_METHODS; i++)
		seq_printf(out, "count methods.%s %lu\n", dwu_method_name(i),
			   sum.methods[i]);
}

void dwu_user_show(struct seq_file *out)
{
	unsigned long compat = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		compat += READ_ONCE(per_cpu(nr_compat_samples, cpu));
	seq_printf(out, "tracking %d\n", dwu_spaces_are_enabled());
	seq_printf(out, "count samples.compat %lu\n", compat);
	show_methods(out);
	dwu_interp_show(out);
	dwu_tables_show(out);
	dwu_cuts_show(out);
}
