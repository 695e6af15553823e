// SPDX-License-Identifier: GPL-2.0
#include "ustack/untracked.h"

#include <linux/file.h>
#include <linux/mempool.h>

#include "arch/arch.h"
#include "arch_user.h"
#include "core/walk/regs.h"
#include "core/walk/user.h"
#include "percpu/percpu.h"
#include "ustack/fetch.h"
#include "ustack/file.h"
#include "ustack/work.h"

/* Of reading machine code, in all steps together */
#define MAX_WORK (8 * DWU_UNHURRIED_WORK)
#define SPARE_WALKS 2

/* These walks never fill it. */
static struct dwu_cache *empty_cache;
static mempool_t pool;

static struct dwu_untracked *untracked_of(struct dwu_walk *w)
{
	return container_of(w, struct dwu_untracked, walk);
}

static struct dwu_code *add_code(struct dwu_untracked *u, unsigned long addr)
{
	struct dwu_code *code = &u->code[u->nr_code % ARRAY_SIZE(u->code)];
	struct vm_area_struct *vma = find_vma(u->mm, addr);

	/* The area where uprobes run is marked as I/O. */
	if (!vma || addr < vma->vm_start ||
	    (vma->vm_flags & (VM_EXEC | VM_IO)) != VM_EXEC)
		return NULL;
	if (u->opened == code)
		u->opened = NULL;
	u->nr_code++;
	*code = (struct dwu_code){
		.start = vma->vm_start,
		.end = vma->vm_end,
		.bias = vma->vm_start - (vma->vm_pgoff << PAGE_SHIFT),
		.file = dwu_vma_inode(vma) ? vma->vm_file : NULL,
		.is_vdso = dwu_vma_is_named(vma, "[vdso]"),
		.patience = DWU_PATIENCE,
	};
	if (code->is_vdso)
		code->vdso = dwu_arch_vdso(vma);
	return code;
}

/* Returns the mapping of the code at @addr, or NULL. */
struct dwu_code *dwu_untracked_code(struct dwu_untracked *u, unsigned long addr)
{
	for (unsigned int i = 0; i < u->nr_code && i < ARRAY_SIZE(u->code); i++)
		if (addr >= u->code[i].start && addr < u->code[i].end)
			return &u->code[i];
	return u->mm ? add_code(u, addr) : NULL;
}

static u64 size_of(const struct dwu_code *code)
{
	return code->file ? i_size_read(code->file->f_mapping->host) :
			    code->vdso.size;
}

/* Returns the bytes read. Sets *@lacked if a worker could get more. */
static size_t read_file(struct dwu_untracked *u, struct dwu_code *code,
			u64 offset, u8 *buffer, size_t size, bool *lacked)
{
	size_t done = 0;
	ssize_t part;

	size = min_t(u64, size, size_of(code) - min(offset, size_of(code)));
	if (!code->file) {
		if (size)
			memcpy(buffer, code->vdso.start + offset, size);
		return size;
	}
	for (; done < size; done += part) {
		part = dwu_copy_cached(code->file, offset + done, buffer + done,
				       size - done);
		if (part || dwu_is_remote(code->file))
			;
		else if (u->mm)
			*lacked = true;
		else
			part = dwu_fetch(code->file, offset + done,
					 buffer + done, size - done,
					 &code->patience);
		if (part <= 0)
			break;
	}
	return done;
}

static bool read_elf(void *ctx, u64 offset, void *buffer, size_t size)
{
	struct dwu_untracked *u = ctx;

	return read_file(u, u->opened, offset, buffer, size, &u->lacked_file) ==
	       size;
}

/* Returns NULL if @code has no ELF file. The result lasts until the next call. */
struct dwu_image *dwu_untracked_image(struct dwu_untracked *u,
				      struct dwu_code *code)
{
	if (u->opened != code) {
		u->opened = code;
		u->elf = (struct dwu_elf){ &DWU_ABI, size_of(code),
					   .read = read_elf, .ctx = u };
		u->is_elf = !dwu_image_init(&u->image, &u->elf);
	}
	return u->is_elf ? &u->image : NULL;
}

/* Finds the address that the linker gave to the code at @offset in the file. */
static bool link_address(const struct dwu_image *image, u64 offset, u64 *addr)
{
	for (unsigned int i = 0; image && i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];

		/* A return address may be the first byte past the code. */
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    offset - segment->p_offset <= segment->p_filesz) {
			*addr = offset - segment->p_offset + segment->p_vaddr;
			return true;
		}
	}
	return false;
}

/* A debug file keeps the addresses of the segments, but not their offsets. */
void dwu_untracked_place(struct dwu_untracked *u, struct dwu_code *code,
			 unsigned long pc, struct dwu_place *place)
{
	struct dwu_image *image = dwu_untracked_image(u, code);
	u64 addr;

	*place = (struct dwu_place){ pc - code->bias };
	if (!link_address(image, place->offset, &addr))
		return;
	place->id_size = dwu_lookup_build_id(image, place->id);
	if (place->id_size)
		place->offset =
			addr - dwu_image_segment(image, PT_LOAD)->p_vaddr;
}

static struct dwu_found look_up(struct dwu_untracked *u,
				const struct dwu_frame *frame,
				struct dwu_lone_rule *lone)
{
	unsigned long site = dwu_frame_site(frame);
	/* A signal trampoline can be the first thing in its mapping. */
	struct dwu_code *code = dwu_untracked_code(u, site) ?:
					dwu_untracked_code(u, frame->pc);
	struct dwu_image *image;
	u64 addr;

	if (!code)
		return (struct dwu_found){};
	image = dwu_untracked_image(u, code);
	/* One that has no CFI can follow the last byte of some other function. */
	if (!link_address(image, site - code->bias, &addr) ||
	    !dwu_lookup_rule(&u->lookup, image, addr, lone) ||
	    dwu_is_known_wrong(&lone->table, &lone->rule) ||
	    (!frame->exact && !lone->rule.signal &&
	     dwu_is_sigreturn(&u->walk, frame)))
		return (struct dwu_found){ &dwu_rule_no_cfi };
	return (struct dwu_found){ &lone->rule, &lone->table };
}

static struct dwu_found find(struct dwu_walk *w, struct dwu_frame *frame)
{
	struct dwu_untracked *u = untracked_of(w);
	struct dwu_known_rule *known = u->rules;

	frame->pc = dwu_arch_user_strip(frame->pc);
	for (; known < u->rules + min(u->nr_rules, DWU_UNTRACKED_RULES);
	     known++)
		if (known->pc == frame->pc && known->exact == frame->exact)
			return known->found;
	known = &u->rules[u->nr_rules++ % DWU_UNTRACKED_RULES];
	known->pc = frame->pc;
	known->exact = frame->exact;
	known->found = look_up(u, frame, &known->lone);
	return known->found;
}

static size_t read_task(struct dwu_untracked *u, unsigned long addr,
			void *buffer, size_t size)
{
	unsigned long within = addr - u->stack_at;

	if (u->mm) {
		pagefault_disable();
		size = dwu_memory_read(&u->memory, addr, buffer, size);
		pagefault_enable();
		return size;
	}
	if (within >= u->stack.size)
		return 0;
	size = min(size, u->stack.size - within);
	memcpy(buffer, u->stack.start + within, size);
	return size;
}

static bool read_word(struct dwu_walk *w, unsigned long addr, unsigned int size,
		      unsigned long *value)
{
	*value = 0;
	return read_task(untracked_of(w), addr, value, size) == size;
}

/* The file comes first: a child of fork() has not mapped what its parent ran. */
static unsigned int read_code(void *walk, unsigned long addr, void *buffer,
			      unsigned int size)
{
	struct dwu_untracked *u = untracked_of(walk);
	struct dwu_code *code = dwu_untracked_code(u, addr);
	size_t done = 0;

	if (code)
		done = read_file(u, code, addr - code->bias, buffer,
				 min_t(size_t, size, code->end - addr),
				 &u->lacked_code);
	return done ?: read_task(u, addr, buffer, size);
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	*regs = untracked_of(w)->first_regs;
}

static bool pseudo_reg(struct dwu_walk *w, u64 reg, unsigned long *value)
{
	typeof(w->ops->pseudo_reg) of_current = dwu_arch_user_pseudo_reg;

	return of_current && untracked_of(w)->mm && of_current(w, reg, value);
}

/* The salt is this walk's own, so it teaches no other. */
static struct dwu_code_key code_key(struct dwu_walk *w, unsigned long pc)
{
	struct dwu_code *code = dwu_untracked_code(untracked_of(w), pc);
	bool in_file = code && (code->file || code->is_vdso);

	return (struct dwu_code_key){ w->salt + pc, in_file, !in_file };
}

static unsigned long stack_base(struct dwu_walk *w)
{
	return untracked_of(w)->start_stack;
}

/* Begins the walk at @u->first, or begins it there again after it was set aside. */
void dwu_untracked_resume(struct dwu_untracked *u)
{
	static const struct dwu_walk_ops ops = {
		.find = find,
		.read = read_word,
		.first_regs = first_regs,
		.pseudo_reg = pseudo_reg,
		.code_key = code_key,
		.stack_base = stack_base,
	};
	struct dwu_walk *w = &u->walk;

	*w = (struct dwu_walk){
		.at = u->first,
		.stack_last = TASK_SIZE_MAX - sizeof(long),
		.salt = get_random_u64(),
		.cache = empty_cache,
		.is_learning = !irqs_disabled(),
		.other_source = DWU_FROM_CODE,
		.regs = &u->regs[0],
		.spare = &u->regs[1],
		.reader = &u->reader,
		.store = dwu_shared_store(),
		.counts = &u->counts,
		.ops = &ops,
		.abi = &DWU_ABI,
	};
	u->opened = NULL;
	u->nr_rules = 0;
	u->spent = 0;
	u->lacks_pages = false;
	dwu_code_reader_init(&u->reader, w->abi, read_code, w);
	dwu_walk_begin(w, find);
	w->at.sp_is_bound = u->first.sp_is_bound;
	w->at.is_unbuilt = u->first.is_unbuilt;
	w->anchor = w->at;
}

/**
 * dwu_untracked_begin() - begin a walk at the current task's user registers
 * @u: any bytes
 *
 * The task must be a user thread.
 *
 * Return: 0, and then dwu_untracked_end() must follow; -EBUSY if another thread
 * has the address space locked; or -ENOEXEC for a 32-bit task.
 */
int dwu_untracked_begin(struct dwu_untracked *u)
{
	struct pt_regs *regs = task_pt_regs(current);

	if (!dwu_arch_user_is_native(regs))
		return -ENOEXEC;
	if (!mmap_read_trylock(current->mm))
		return -EBUSY;

	u->mm = current->mm;
	u->start_stack = u->mm->start_stack;
	u->nr_code = 0;
	u->lacked_file = false;
	u->memory.has_mmap_lock = true;
	dwu_memory_begin(&u->memory);
	u->first = (struct dwu_frame){};
	dwu_arch_frame_from_regs(&u->first, regs);
	dwu_arch_regs_from_regs(&u->first_regs, regs);
	dwu_untracked_resume(u);
	return 0;
}

/* Moves to the caller. If it cannot, @u->walk.end says why. */
bool dwu_untracked_step(struct dwu_untracked *u)
{
	struct dwu_walk *w = &u->walk;
	bool moved;

	dwu_catch_up(w);
	u->first = w->at;
	u->first_regs = *w->regs;
	u->lacked_code = false;
	u->spent += w->work;
	w->work = u->spent < MAX_WORK ? 0 : DWU_UNHURRIED_WORK;
	dwu_memory_begin(&u->memory);

	moved = dwu_walk_step(w);
	/* What is read from half of a function's code is not to be trusted. */
	if (moved ? w->at.source != DWU_FROM_DWARF && u->lacked_code :
		    w->end != DWU_END_COMPLETE &&
			    (u->lacked_code || u->lacked_file)) {
		u->lacks_pages = true;
		w->end = DWU_END_NO_CFI;
		return false;
	}
	return moved;
}

/* Pages that are not resident stay zero. */
static void copy_stack(struct dwu_untracked *u, u8 *buffer, size_t size)
{
	struct vm_area_struct *vma = find_vma(u->mm, u->first.sp);

	u->stack = (struct dwu_extent){ buffer };
	if (!vma || vma->vm_flags & (VM_IO | VM_PFNMAP))
		return;
	/* After an overflow, SP is below the mapping. */
	u->stack_at = max(ALIGN_DOWN(u->first.sp - DWU_RED_ZONE, sizeof(long)),
			  vma->vm_start);
	u->stack.size = min(size, vma->vm_end - min(u->stack_at, vma->vm_end));
	memset(buffer, 0, u->stack.size);
	dwu_memory_copy_resident(&u->memory, u->stack_at, buffer,
				 u->stack.size);
}

static void keep_code(struct dwu_untracked *u, const unsigned long *words,
		      size_t count)
{
	for (size_t i = 0; i < count && u->nr_code < ARRAY_SIZE(u->code); i++)
		if (words[i] >= PAGE_SIZE &&
		    words[i] - u->stack_at >= u->stack.size)
			dwu_untracked_code(u, dwu_arch_user_strip(words[i]));
}

/**
 * dwu_untracked_set_aside() - let the task go, and keep what the walk needs
 * @u: a walk that has begun
 * @pcs: addresses whose mappings are to stay known
 * @count: their number
 * @buffer: for a copy of the stack, from the frame that the walk has reached
 * @size: its size
 *
 * The walk holds each file that the copy points into, until it is ended. It goes
 * on with dwu_untracked_resume(), in any task that may sleep.
 */
void dwu_untracked_set_aside(struct dwu_untracked *u, const unsigned long *pcs,
			     unsigned int count, void *buffer, size_t size)
{
	copy_stack(u, buffer, size);
	u->nr_code = 0;
	keep_code(u, pcs, count);
	keep_code(u, u->first_regs.r, ARRAY_SIZE(u->first_regs.r));
	keep_code(u, buffer, u->stack.size / sizeof(long));
	for (unsigned int i = 0; i < u->nr_code; i++)
		if (u->code[i].file)
			get_file(u->code[i].file);
	mmap_read_unlock(u->mm);
	u->mm = NULL;
}

void dwu_untracked_end(struct dwu_untracked *u)
{
	if (u->mm) {
		mmap_read_unlock(u->mm);
		return;
	}
	for (unsigned int i = 0; i < u->nr_code; i++)
		if (u->code[i].file)
			fput(u->code[i].file);
}

static void free_walk(struct rcu_head *rcu)
{
	mempool_free(container_of(rcu, struct dwu_untracked, rcu), &pool);
}

static void end_later(struct irq_work *work)
{
	struct dwu_untracked *u =
		container_of(work, struct dwu_untracked, ending);

	mmap_read_unlock_non_owner(u->mm);
	/* The work is written to once more when this returns. */
	call_rcu(&u->rcu, free_walk);
}

/* See dwunwind_stack_save_user(). */
unsigned int dwu_untracked_save(unsigned long *store, unsigned int size)
{
	struct dwu_untracked *u;
	unsigned int count = 0;

	if (!size || !in_task() || !dwu_is_user_thread(current) ||
	    !READ_ONCE(empty_cache) ||
	    (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible()))
		return 0;
	u = mempool_alloc(&pool, GFP_NOWAIT | __GFP_NOWARN);
	if (!u || dwu_untracked_begin(u)) {
		mempool_free(u, &pool);
		return 0;
	}
	do
		store[count++] = u->walk.at.pc;
	while (count < size && dwu_untracked_step(u));

	/* To unlock may wake a task, which the scheduler's own code must not do. */
	if (irqs_disabled()) {
		rwsem_release(&u->mm->mmap_lock.dep_map, _RET_IP_);
		init_irq_work(&u->ending, end_later);
		irq_work_queue(&u->ending);
	} else {
		dwu_untracked_end(u);
		mempool_free(u, &pool);
	}
	return count;
}

int __init dwu_untracked_init(void)
{
	int err = mempool_init_kmalloc_pool(&pool, SPARE_WALKS,
					    sizeof(struct dwu_untracked));

	if (err)
		return err;
	empty_cache = kvzalloc(sizeof(*empty_cache), GFP_KERNEL);
	if (empty_cache)
		return 0;
	mempool_exit(&pool);
	return -ENOMEM;
}

void dwu_untracked_exit(void)
{
	rcu_barrier();
	kvfree(empty_cache);
	mempool_exit(&pool);
}
