// SPDX-License-Identifier: GPL-2.0
/*
 * It is always the mapped file that is read, never its path. No lock is held
 * meanwhile. Like a page fault, a read raises no inotify or fanotify event.
 *
 * A read from FUSE or the network can stall for ever, and cannot be
 * interrupted. So from those we take only what is in the page cache, and have
 * the task itself fault in what is missing; refresh.h says how.
 */
#include "ustack/read.h"

#include <linux/fadvise.h>
#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/pagemap.h>
#include <linux/uio.h>

#include "arch_types.h"
#include "arch_user.h"
#include "compat/memcg.h"
#include "core/source/elf.h"
#include "ustack/space.h"
#include "ustack/tables.h"

/* What follows the missing part is mostly what will be missing next. */
#define PREFAULT_AHEAD SZ_4M
#define READ_AHEAD SZ_128K
/* A compile can need this many times the size of its CFI, for a moment. */
#define COMPILE_OVERHEAD 12

enum medium {
	IN_MEMORY,
	ON_DEVICE,
	REMOTE,
};

/**
 * struct source - a file, or else an image in kernel memory
 * @file: held only until its CFI has been read, as it blocks umount
 * @image: the vDSO
 * @medium: where @file's data comes from
 * @max_size: the most CFI that there is memory for
 * @delay: as in &struct dwu_read
 * @size: the bytes read so far
 * @err: why a read failed, or 0
 * @missing_offset: the part of a remote file that is not in the page cache
 * @missing_size: likewise
 */
struct source {
	struct file *file;
	struct dwu_extent image;
	enum medium medium;
	u64 max_size;
	unsigned long delay;
	size_t size;
	int err;
	u64 missing_offset;
	size_t missing_size;
};

static enum medium medium_of(struct file *file)
{
	struct inode *inode = file->f_mapping->host;
	const struct file_system_type *type = inode->i_sb->s_type;

	switch (inode->i_sb->s_magic) {
	case TMPFS_MAGIC:
	case RAMFS_MAGIC:
	case HUGETLBFS_MAGIC:
		return IN_MEMORY;
	case FUSE_SUPER_MAGIC:
		/* The hypervisor serves this one, as it serves the disks. */
		if (strcmp(type->name, "virtiofs"))
			return REMOTE;
		break;
	default:
		if (!(type->fs_flags & FS_REQUIRES_DEV))
			return REMOTE;
	}
	return IS_DAX(inode) ? IN_MEMORY : ON_DEVICE;
}

/* kernel_read(), less the events. Waiting for a fanotify daemon can deadlock. */
static ssize_t read_quietly(struct file *file, loff_t offset, void *buffer,
			    size_t size)
{
	struct kvec vector = { buffer, size };
	struct iov_iter iter;
	struct kiocb kiocb;

	if (!file->f_op->read_iter)
		return -EINVAL;
	init_sync_kiocb(&kiocb, file);
	kiocb.ki_pos = offset;
	kiocb.ki_flags &= ~IOCB_DIRECT;
	iov_iter_kvec(&iter, READ, &vector, 1, size);
	return file->f_op->read_iter(&kiocb, &iter);
}

/* Reads some of @size bytes, and returns how many. */
static ssize_t read_some(struct source *source, loff_t offset, void *buffer,
			 size_t size)
{
	size_t part = min_t(size_t, size, PAGE_SIZE - offset_in_page(offset));
	struct address_space *mapping = source->file->f_mapping;
	ssize_t done = -EAGAIN;
	struct page *page;

	if (source->medium == IN_MEMORY)
		return read_quietly(source->file, offset, buffer,
				    min_t(size_t, size, SZ_1M));
	if (!mapping->a_ops->read_folio)
		return -EINVAL;

	page = find_get_page(mapping, offset >> PAGE_SHIFT);
	if (!page && source->medium == ON_DEVICE) {
		/* Unlike a read, readahead never calls the OOM killer. */
		vfs_fadvise(source->file, offset,
			    clamp_t(size_t, size, READ_AHEAD, SZ_2M),
			    POSIX_FADV_WILLNEED);
		page = find_get_page(mapping, offset >> PAGE_SHIFT);
		/* Some file systems decline it, as for compressed files. */
		if (!page && source->max_size < READ_AHEAD)
			return -ENOMEM;
	}

	if (page && PageUptodate(page) && !PageHWPoison(page)) {
		memcpy_from_page(buffer, page, offset_in_page(offset), part);
		done = part;
	} else if (source->medium == ON_DEVICE) {
		done = read_quietly(source->file, offset, buffer, part);
	} else {
		source->missing_offset = offset;
		source->missing_size = size;
	}
	if (page)
		put_page(page);
	return done;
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
	if (source->delay)
		schedule_timeout_idle(source->delay);
	source->delay = 0;
	return pause_and_go_on();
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
		source->medium = medium_of(source->file);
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
 * Even the worst file leaves half of the room, in the machine and in the cgroup.
 * Memory that we hold must not be what drives others into the OOM killer.
 */
static u64 max_cfi_size(struct mem_cgroup *memcg)
{
	u64 pages = min_t(u64, si_mem_available(), dwu_memcg_room(memcg));

	return pages / 2 * PAGE_SIZE / COMPILE_OVERHEAD + 1;
}

static enum dwu_read_result compile(struct dwu_read *read,
				    struct source *source)
{
	u64 max_size = source->max_size;
	/* The background thread could not fault a remote file in. */
	bool limited = read->max_size && read->max_size < max_size &&
		       source->medium != REMOTE;
	const struct dwu_elf elf = {
		.abi = &DWU_ABI,
		.size = source->file ? read->file->id.size : source->image.size,
		.max_cfi_size = limited ? read->max_size : max_size,
		.read = read_source,
		.keep_going = keep_going,
		.ctx = source,
	};
	struct dwu_table *table;
	enum dwu_error error = dwu_elf_compile(&elf, &table);

	read->size = source->size;
	if (!error) {
		dwu_tables_add(read->file, table, read->user);
		return DWU_READ_DONE;
	}
	if (error == DWU_ERR_CANCELLED || dwu_spaces_should_quit())
		return DWU_READ_NOT_NOW;
	if (error == DWU_ERR_MEMORY && limited)
		return DWU_READ_TOO_LARGE;

	/* This took little work, and another cgroup may have room: no backoff. */
	if (error == DWU_ERR_MEMORY && source->file) {
		cmpxchg(&read->file->error, DWU_OK, error);
		return DWU_READ_DONE;
	}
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
 * Two processes that need the same file both compile it, and the first to finish
 * gives it its table. Neither waits for the other, which may be throttled.
 */
enum dwu_read_result dwu_read_table(struct dwu_read *read)
{
	enum dwu_read_result result = DWU_READ_NOT_NOW;
	struct mem_cgroup *memcg, *own;
	struct source source = { .delay = read->delay };
	bool opened;

	if (!mmget_not_zero(read->mm))
		return result;
	opened = open_source(read, &source);
	memcg = get_mem_cgroup_from_mm(read->mm);
	/* Tearing a process down is not our job, and can stall. */
	mmput_async(read->mm);

	if (opened) {
		own = set_active_memcg(memcg);
		source.max_size = max_cfi_size(memcg);
		result = compile(read, &source);
		set_active_memcg(own);
		close_source(&source);
	}
	mem_cgroup_put(memcg);
	return result;
}
