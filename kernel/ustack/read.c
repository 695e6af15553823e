// SPDX-License-Identifier: GPL-2.0
/*
 * It is always the mapped file that is read, never its path. No lock is held
 * meanwhile. Like a page fault, a read raises no inotify or fanotify event.
 *
 * What is not in the page cache is read by a worker; see fetch.h. But a read from
 * FUSE or the network can stall for ever at any user's wish, and would keep the
 * worker and this module. So the task faults those in itself; refresh.h says how.
 */
#include "ustack/read.h"

#include <linux/file.h>
#include <linux/sched/stat.h>

#include "arch_types.h"
#include "arch_user.h"
#include "core/source/elf.h"
#include "ustack/fetch.h"
#include "ustack/interp.h"
#include "ustack/space.h"
#include "ustack/tables.h"

/* What follows the missing part is mostly what will be missing next. */
#define PREFAULT_AHEAD SZ_4M
/* A compile can need this many times the size of its CFI, for a moment. */
#define COMPILE_OVERHEAD 12
/* The part of the machine's memory that all processes' compiles may hold. */
#define SCRATCH_FRACTION 16

static atomic_long_t scratch_pages;

/**
 * struct source - a file, or else an image in kernel memory
 * @target: what is to get the table
 * @file: held only until its CFI has been read, as it blocks umount
 * @image: the vDSO
 * @is_remote: @file is on FUSE or the network
 * @patience: for dwu_fetch()
 * @delay: as in &struct dwu_read
 * @size: the bytes read so far
 * @err: why a read failed, or 0
 * @missing_offset: the part of a remote file that is not in the page cache
 * @missing_size: likewise
 */
struct source {
	const struct dwu_file *target;
	struct file *file;
	struct dwu_extent image;
	bool is_remote;
	long patience;
	unsigned long delay;
	size_t size;
	int err;
	u64 missing_offset;
	size_t missing_size;
};

/* Reads some of @size bytes, and returns how many. */
static ssize_t read_some(struct source *source, loff_t offset, void *buffer,
			 size_t size)
{
	size_t done = dwu_copy_cached(source->file, offset, buffer, size);

	if (done)
		return done;
	if (!source->is_remote)
		return dwu_fetch(source->file, offset, buffer, size,
				 &source->patience);
	if (!dwu_has_plain_pages(source->file))
		return -EINVAL;
	source->missing_offset = offset;
	source->missing_size = size;
	return -EAGAIN;
}

static bool pause_and_go_on(void)
{
	cond_resched_tasks_rcu_qs();
	return !dwu_spaces_should_quit();
}

static bool read_source(void *ctx, u64 offset, void *buffer, size_t size)
{
	struct source *source = ctx;

	source->size += size;
	if (source->image.start) {
		memcpy(buffer, source->image.start + offset, size);
		return true;
	}
	while (size && source->file) {
		ssize_t done = read_some(source, offset, buffer, size);

		if (done < 0)
			source->err = done;
		if (done <= 0 || !pause_and_go_on())
			break;
		offset += done;
		buffer += done;
		size -= done;
	}
	return !size;
}

static void close_source(struct source *source)
{
	if (source->file)
		fput(source->file);
	source->file = NULL;
}

/* Called while the CFI is compiled, by when all of it has been read. */
static bool keep_going(void *ctx)
{
	struct source *source = ctx;

	close_source(source);
	/* On a CPU with nothing else to run, the compile holds nobody up. */
	if (source->delay && !single_task_running())
		schedule_timeout_idle(source->delay);
	source->delay = 0;
	return !rcu_access_pointer(source->target->table) && pause_and_go_on();
}

/* Whoever holds the lock may be stuck on a file, so not everyone may wait. */
bool dwu_mmap_read_lock(struct mm_struct *mm, bool may_wait)
{
	return may_wait ? !mmap_read_lock_killable(mm) : mmap_read_trylock(mm);
}

static bool open_source(const struct dwu_read *read, struct source *source)
{
	struct vm_area_struct *vma;
	bool same;

	if (!dwu_mmap_read_lock(read->mm, read->may_wait))
		return false;
	vma = find_vma(read->mm, read->addr);
	same = vma && dwu_file_is_in(read->file, vma);
	if (same && vma->vm_file) {
		source->file = get_file(vma->vm_file);
		source->is_remote = dwu_is_remote(source->file);
	} else if (same) {
		source->image = dwu_arch_vdso(vma);
	}
	mmap_read_unlock(read->mm);
	return same;
}

/* Finds where the task has mapped the missing part of the file. */
static bool find_prefault(struct dwu_read *read, const struct source *source)
{
	struct dwu_prefault *prefault = &read->prefault;
	struct vm_area_struct *vma;

	if (!source->file || !dwu_mmap_read_lock(read->mm, read->may_wait))
		return false;
	for (unsigned long addr = 0; (vma = find_vma(read->mm, addr));
	     addr = vma->vm_end) {
		u64 within = source->missing_offset -
			     ((u64)vma->vm_pgoff << PAGE_SHIFT);

		if (vma->vm_file && vma->vm_flags & VM_READ &&
		    vma->vm_file->f_mapping == source->file->f_mapping &&
		    within < vma->vm_end - vma->vm_start) {
			prefault->addr = vma->vm_start + within;
			prefault->size =
				min_t(size_t, vma->vm_end - prefault->addr,
				      source->missing_size + PREFAULT_AHEAD);
			break;
		}
	}
	mmap_read_unlock(read->mm);
	return vma;
}

/*
 * Sets aside memory for a process's compile, and returns the pages. It never
 * takes more than half of what is left, so one process cannot take it all.
 */
static long take_scratch(long wanted)
{
	long limit = totalram_pages() / SCRATCH_FRACTION;
	long used = atomic_long_read(&scratch_pages), pages;

	do
		pages = min(wanted, max(limit - used, 0L) / 2);
	while (!atomic_long_try_cmpxchg(&scratch_pages, &used, used + pages));
	return pages;
}

/* The pages that a compile may hold. They must not drive others to be killed. */
static long allowance(const struct dwu_read *read, const struct source *source)
{
	long half = si_mem_available() / 2;

	/* No other thread could fault a remote file in. */
	if (!read->max_size || (source->is_remote && read->mm == current->mm))
		return half;
	return min_t(long, half, PFN_UP(read->max_size * COMPILE_OVERHEAD));
}

/*
 * Looks for an interpreter. Returns true if the task is to fault a page in for
 * that. Any other failure is left for the compile to meet, or not.
 */
static bool examine(struct dwu_read *read, struct source *source,
		    struct dwu_elf elf)
{
	struct source own = *source;

	elf.ctx = &own;
	dwu_interp_examine(read->file, &elf);
	source->patience = own.patience;
	if (!own.missing_offset || !read->may_prefault ||
	    !find_prefault(read, &own))
		return false;
	read->prefault.size = min(read->prefault.size, own.missing_size);
	return true;
}

static enum dwu_read_result compile(struct dwu_read *read,
				    struct source *source, long pages)
{
	const struct dwu_elf elf = {
		.abi = &DWU_ABI,
		.size = source->file ? read->file->id.size : source->image.size,
		.max_cfi_size = pages * PAGE_SIZE / COMPILE_OVERHEAD + 1,
		.read = read_source,
		.keep_going = keep_going,
		.ctx = source,
	};
	struct dwu_table *table;
	enum dwu_error error;

	if (source->file && examine(read, source, elf))
		return DWU_READ_PREFAULT;
	error = dwu_elf_compile(&elf, &table);
	read->size = source->size;
	if (!error) {
		dwu_tables_add(read->file, table, read->user);
		return DWU_READ_DONE;
	}
	if (error == DWU_ERR_CANCELLED || dwu_spaces_should_quit())
		return DWU_READ_NOT_NOW;
	/* A kernel thread may have more memory. */
	if (error == DWU_ERR_MEMORY &&
	    (read->max_size || read->mm == current->mm))
		return DWU_READ_TOO_LARGE;
	if (error == DWU_ERR_READ && source->missing_size) {
		if (read->mm != current->mm)
			return DWU_READ_NOT_NOW;
		if (read->may_prefault && find_prefault(read, source))
			return DWU_READ_PREFAULT;
	}
	if (error == DWU_ERR_READ && source->err == -ENOMEM)
		error = DWU_ERR_MEMORY;
	dwu_tables_refuse(read->file, error, read->user);
	return DWU_READ_DONE;
}

/*
 * Two processes that need the same file both compile it, until the first has given
 * it its table. Neither waits for the other, which may be throttled.
 */
enum dwu_read_result dwu_read_table(struct dwu_read *read)
{
	struct source source = {
		.target = read->file,
		.delay = read->delay,
		.patience = DWU_PATIENCE,
	};
	enum dwu_read_result result;
	long pages, scratch = 0;
	bool opened;

	if (!mmget_not_zero(read->mm))
		return DWU_READ_NOT_NOW;
	opened = open_source(read, &source);
	/* Tearing a process down is not our job, and can stall. */
	mmput_async(read->mm);
	if (!opened)
		return DWU_READ_NOT_NOW;

	/* Our own two threads need no share, and so are never kept waiting. */
	pages = allowance(read, &source);
	if (read->mm == current->mm) {
		scratch = take_scratch(pages);
		pages = scratch;
	}
	result = compile(read, &source, pages);
	atomic_long_sub(scratch, &scratch_pages);
	close_source(&source);
	return result;
}
