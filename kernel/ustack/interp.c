// SPDX-License-Identifier: GPL-2.0
#include "ustack/interp.h"

#include <linux/siphash.h>
#include <linux/vmalloc.h>

#include "arch/arch.h"
#include "common/switch.h"
#include "core/interp/reading.h"
#include "core/interp/recognise.h"
#include "include/uapi/dwunwind_marks.h"
#include "ustack/functions.h"
#include "ustack/tables.h"
#include "ustack/ustack.h"

#define NR_HINTS 256
/* For one walk. The others get their names from a later one. */
#define MAX_NEW_NAMES 128

/**
 * struct scratch - one CPU's working space. A nested walk goes without.
 * @is_busy: a walk has it
 * @user: whose @key it last used
 * @key: for the hashes of that user's functions; 0 before the first walk
 * @nr_new: names that this walk has found missing
 * @nr_frames: interpreted frames that it has given
 * @nr_unsupported: walks in an interpreter that has no layout
 * @walk: the portable part
 * @text: a name on its way to the table
 * @hints: for the threads that this CPU has sampled, by their IDs
 * @native: the native stack
 * @frames: for @walk
 * @runs: likewise
 */
struct scratch {
	bool is_busy;
	u32 user;
	u64 key;
	unsigned int nr_new;
	unsigned long nr_frames;
	unsigned long nr_unsupported;
	struct dwu_interp_walk walk;
	struct dwunwind_function_text text;
	struct {
		pid_t thread;
		struct dwu_thread_hint hint;
	} hints[NR_HINTS];
	struct dwu_native_stack native;
	struct dwu_interp_frame frames[DWU_MAX_INTERP_FRAMES];
	struct dwu_interp_run runs[DWU_MAX_INTERP_FRAMES];
};

/*
 * These are set up when they are first wanted, under the lock on the module's
 * parameters, and stay until it is removed. The table is published last.
 */
static DEFINE_PER_CPU(struct scratch *, scratches);
static struct dwu_functions *functions;
static siphash_key_t secret;

static int set_up(void);

/* Stacks that have been taken still need their names. */
static void keep_names(void)
{
}

static struct dwu_switch python_frames = { .attach = set_up,
					   .detach = keep_names };

bool dwu_interp_is_wanted(void)
{
	return READ_ONCE(python_frames.is_on);
}

/* Looks for an interpreter in a file, unless that has been done. */
void dwu_interp_examine(struct dwu_file *file, const struct dwu_elf *elf)
{
	struct dwu_interp interp;

	if (READ_ONCE(file->is_examined) || dwu_interp_recognise(elf, &interp))
		return;
	spin_lock_bh(&dwu_files_lock);
	if (!file->is_examined)
		file->interp = interp;
	/* Pairs with interp_of(). */
	smp_store_release(&file->is_examined, true);
	spin_unlock_bh(&dwu_files_lock);
}

/* Returns the interpreter whose first code is in @mapping, and its address. */
static const struct dwu_interp *interp_of(const struct dwu_mapping *mapping,
					  unsigned long *base)
{
	const struct dwu_file *file = mapping ? mapping->file : NULL;

	/* Pairs with dwu_interp_examine(). */
	if (!file || !smp_load_acquire(&file->is_examined) ||
	    !file->interp.runtime)
		return NULL;
	*base = mapping->bias + file->interp.base;
	return *base >= READ_ONCE(mapping->start) &&
			       *base < READ_ONCE(mapping->end) ?
		       &file->interp :
		       NULL;
}

static const struct dwu_interp *interp_in(const struct dwu_space *space,
					  struct dwu_map *map,
					  unsigned long *base)
{
	unsigned long addr = READ_ONCE(space->interp_at);

	return addr && map ? interp_of(dwu_map_find(map, addr), base) : NULL;
}

/*
 * Notes an interpreter among the files in @range, which have been examined. Of
 * two in one process, the first takes the other's symbols, and is the live one.
 */
void dwu_interp_locate(struct dwu_space *space, struct dwu_range range)
{
	const struct dwu_mapping *mapping;
	struct dwu_map *map;
	unsigned long base;

	do {
		rcu_read_lock_sched();
		map = dwu_space_map(space);
		mapping = interp_in(space, map, &base) ?
				  NULL :
				  dwu_map_first(map, range.start, range.end);
		if (interp_of(mapping, &base))
			WRITE_ONCE(space->interp_at, base);
		if (mapping)
			range.start =
				max(READ_ONCE(mapping->end), range.start + 1);
		rcu_read_unlock_sched();
		cond_resched();
	} while (mapping);
}

/*
 * Returns NULL if this walk is to be only native. If not, dwu_interp_end() must
 * follow. For any context, with preemption off.
 */
struct dwu_native_stack *dwu_interp_begin(const struct dwu_space *space,
					  struct dwu_map *map, bool is_marked)
{
	struct scratch *s;

	if (!is_marked && !dwu_interp_is_wanted())
		return NULL;
	/* Pairs with set_up(). */
	if (!smp_load_acquire(&functions))
		return NULL;
	s = raw_cpu_read(scratches);
	if (s->is_busy)
		return NULL;
	/* Whatever interrupts this leaves the flag as it found it. */
	s->is_busy = true;
	barrier();
	s->walk.interp = interp_in(space, map, &s->walk.base);
	if (likely(s->walk.interp && s->walk.interp->layout))
		return &s->native;
	s->nr_unsupported += !!s->walk.interp;
	barrier();
	s->is_busy = false;
	return NULL;
}

static bool read_memory(void *memory, unsigned long addr, unsigned int size,
			unsigned long *value)
{
	return dwu_memory_get(memory, addr, size, value);
}

/* Sets @iw up to read the current thread, through a @memory that has begun. */
void dwu_interp_aim(struct dwu_interp_walk *iw, struct dwu_memory *memory)
{
	iw->thread_pointer = dwu_arch_thread_pointer(current);
	iw->read = read_memory;
	iw->ctx = memory;
	iw->last = TASK_SIZE_MAX - sizeof(long);
	iw->mask = memory->mask;
	iw->faulted = memory->nr_faults;
}

static void read_frames(struct scratch *s, struct dwu_memory *memory)
{
	typeof(*s->hints) *slot = &s->hints[(u32)current->pid % NR_HINTS];
	struct dwu_interp_walk *iw = &s->walk;

	if (slot->thread != current->pid)
		*slot = (typeof(*slot)){ current->pid };
	iw->hint = &slot->hint;
	dwu_interp_aim(iw, memory);
	iw->nr_native = s->native.count;
	iw->is_complete = s->native.is_complete;
	iw->interp->runtime->read_frames(iw);
}

static bool copy_part(struct dwu_interp_walk *iw, struct dwu_string part,
		      const struct dwu_string *whole, u64 *to, u8 *size,
		      u8 *form)
{
	*size = part.size;
	*form = part.width | (part.size < whole->size ? DWUNWIND_TEXT_CUT : 0);
	return dwu_interp_copy(iw, &part, to);
}

static noinline bool add_name(struct scratch *s,
			      const struct dwu_interp_frame *frame, u64 mark)
{
	struct dwunwind_function_text *text = &s->text;
	struct dwu_interp_walk *iw = &s->walk;
	struct dwu_function f;

	BUILD_BUG_ON(sizeof(text->name) != DWU_NAME_BYTES);
	BUILD_BUG_ON(sizeof(text->path) != DWU_PATH_BYTES);
	if (s->nr_new++ >= MAX_NEW_NAMES)
		return true;
	if (!iw->interp->runtime->describe(iw, frame, &f) ||
	    !copy_part(iw, dwu_name_part(f.name), &f.name, text->name,
		       &text->name_size, &text->name_form) ||
	    !copy_part(iw, dwu_path_part(f.path), &f.path, text->path,
		       &text->path_size, &text->path_form))
		return false;
	text->first_line = f.first_line;
	dwu_functions_add(functions, mark, s->user, jiffies, text);
	return true;
}

/* Cuts the runs down to what fits in @size entries, along with the native frames. */
static void fit_runs(struct dwu_interp_walk *iw, u32 size)
{
	for (; iw->nr_runs; iw->nr_runs--) {
		struct dwu_interp_run *run = &iw->runs[iw->nr_runs - 1];

		if (run->native + (iw->nr_runs > 1 ? run[-1].end : 0) < size) {
			run->end = min(run->end, size - run->native - 1);
			return;
		}
		iw->is_cut = false;
	}
}

/* With a frame left out, a run would show a call that was never made. So it goes. */
static void hash_runs(struct scratch *s)
{
	struct dwu_interp_walk *iw = &s->walk;
	u32 user = dwu_user_of(current), done;

	if (!iw->nr_runs)
		return;
	/* With a key each, no user can make a function that has another's mark. */
	if (unlikely(user != s->user || !s->key)) {
		s->user = user;
		s->key = siphash_1u32(user, &secret);
	}
	done = iw->interp->runtime->hash(iw, iw->runs[iw->nr_runs - 1].end,
					 s->key);
	while (iw->nr_runs && iw->runs[iw->nr_runs - 1].end > done) {
		iw->nr_runs--;
		iw->is_cut = false;
	}
}

/* Stores the runs, each after its native frames. Returns the end, and moves *@pcs. */
static unsigned long *store_runs(struct scratch *s, unsigned long *to,
				 const unsigned long **pcs)
{
	const struct dwu_interp_run *run = s->runs,
				    *end = run + s->walk.nr_runs;
	const struct dwu_interp_frame *frame = s->frames;
	const struct dwu_functions *table = functions;
	const unsigned long *pc = *pcs;

	s->nr_new = 0;
	for (; run < end; run++) {
		const unsigned long *evaluator = s->native.pcs + run->native;
		const struct dwu_interp_frame *last = s->frames + run->end;

		do
			*to++ = *pc;
		while (pc++ < evaluator);
		for (; frame < last; frame++) {
			u64 mark = DWUNWIND_MARK_FUNCTION |
				   (frame->hash & ~DWUNWIND_MARK_KIND);

			if (unlikely(dwu_functions_find(table, mark) < 0) &&
			    !add_name(s, frame, mark)) {
				to -= frame - s->frames -
				      (run > s->runs ? run[-1].end : 0);
				s->walk.is_cut = false;
				goto out;
			}
			*to++ = mark;
		}
	}
out:
	*pcs = pc;
	return to;
}

/**
 * dwu_interp_end() - store a stack with its interpreted frames
 * @native: what dwu_interp_begin() gave, filled in
 * @memory: the walk's
 * @store: where the frames go
 * @size: in: the room there; out: the frames stored
 *
 * Return: whether there was room for all native frames.
 */
bool dwu_interp_end(struct dwu_native_stack *native, struct dwu_memory *memory,
		    unsigned long *store, unsigned int *size)
{
	struct scratch *s = container_of(native, struct scratch, native);
	const unsigned long *pcs = native->pcs;
	unsigned int count, nr_native, more;
	bool all;

	read_frames(s, memory);
	fit_runs(&s->walk, *size);
	hash_runs(s);
	count = store_runs(s, store, &pcs) - store;
	nr_native = pcs - native->pcs;
	s->nr_frames += count - nr_native;

	more = s->walk.is_cut ? 0 :
				min(native->count - nr_native, *size - count);
	memcpy(store + count, pcs, more * sizeof(*pcs));
	*size = count + more;
	all = nr_native + more == native->count;
	barrier();
	s->is_busy = false;
	return all;
}

void dwu_interp_show(struct seq_file *out)
{
	/* Pairs with set_up(). */
	bool is_set_up = smp_load_acquire(&functions);
	unsigned long frames = 0, unsupported = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		const struct scratch *s = per_cpu(scratches, cpu);

		frames += is_set_up ? READ_ONCE(s->nr_frames) : 0;
		unsupported += is_set_up ? READ_ONCE(s->nr_unsupported) : 0;
	}
	seq_printf(out, "count python.frames %lu\n", frames);
	seq_printf(out, "count python.unsupported %lu\n", unsupported);
}

/* If this fails, what it has allocated serves the next try. */
static int set_up(void)
{
	struct dwu_functions *table;
	unsigned int cpu;

	if (functions)
		return 0;
	for_each_possible_cpu(cpu) {
		struct scratch *s = per_cpu(scratches, cpu) ?:
					    kvzalloc_node(sizeof(*s),
							  GFP_KERNEL,
							  cpu_to_node(cpu));

		if (!s)
			return -ENOMEM;
		s->walk = (struct dwu_interp_walk){
			.pcs = s->native.pcs,
			.sps = s->native.sps,
			.frames = s->frames,
			.runs = s->runs,
			.size = DWU_MAX_INTERP_FRAMES,
		};
		per_cpu(scratches, cpu) = s;
	}
	table = vzalloc(sizeof(*table));
	if (!table)
		return -ENOMEM;
	get_random_bytes(&secret, sizeof(secret));
	/* Whoever sees the table sees the rest. */
	smp_store_release(&functions, table);
	return 0;
}

int dwu_ioctl_want_functions(void)
{
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	kernel_param_lock(THIS_MODULE);
	err = set_up();
	kernel_param_unlock(THIS_MODULE);
	return err;
}

int dwu_ioctl_function(struct dwunwind_function __user *arg)
{
	/* Pairs with set_up(). */
	const struct dwu_functions *table = smp_load_acquire(&functions);
	struct dwunwind_function_text text;
	bool found;
	u64 mark;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (get_user(mark, &arg->mark))
		return -EFAULT;
	preempt_disable();
	found = table && dwu_functions_get(table, mark, &text);
	preempt_enable();
	if (!found)
		return -ENOENT;
	return copy_to_user(&arg->text, &text, sizeof(text)) ? -EFAULT : 0;
}

module_param_cb(python_frames, &dwu_switch_ops, &python_frames, 0644);
MODULE_PARM_DESC(
	python_frames,
	"Give perf and BPF Python's functions in user stacks (default: N)");

/* No walk is under way, or can start. */
void dwu_interp_exit(void)
{
	unsigned int cpu;

	dwu_switch_stop(&python_frames);
	for_each_possible_cpu(cpu)
		kvfree(xchg(per_cpu_ptr(&scratches, cpu), NULL));
	vfree(xchg(&functions, NULL));
}

/* Call dwu_interp_exit() even if this fails. */
int __init dwu_interp_init(void)
{
	return dwu_switch_start(&python_frames);
}
