// SPDX-License-Identifier: GPL-2.0
/*
 * It is always the mapped file that is read, never its path.
 *
 * A read from FUSE or the network can stall for ever, and cannot be
 * interrupted. So from those we take only what is in the page cache, and have
 * the task itself fault in what is missing; work.h says how.
 */
#include "ustack/read.h"

#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/pagemap.h>

#include "arch_types.h"
#include "arch_user.h"
#include "core/source/elf.h"
#include "ustack/account.h"

/* What follows the missing part is mostly what will be missing next. */
#define TOUCH_AHEAD SZ_4M
/* A compile can need this many times the size of its CFI, for a moment. */
#define COMPILE_OVERHEAD 12

/* A file, or else an image in kernel memory. */
struct source {
	struct file *file;
	struct dwu_extent image;
	bool local;
	u64 missing_offset;
	size_t missing_size;
};

static bool is_local(struct file *file)
{
	const struct super_block *sb = file->f_mapping->host->i_sb;

	/* Its reads would have to be aligned. */
	if (file->f_flags & O_DIRECT)
		return false;

	switch (sb->s_magic) {
	case TMPFS_MAGIC:
	case RAMFS_MAGIC:
	case HUGETLBFS_MAGIC:
		return true;
	case FUSE_SUPER_MAGIC:
		/* The hypervisor serves this one, as it serves the disks. */
		return !strcmp(sb->s_type->name, "virtiofs");
	}
	return sb->s_type->fs_flags & FS_REQUIRES_DEV;
}

static bool keep_going(void *ctx)
{
	cond_resched();
	return !dwu_spaces_should_quit();
}

static bool copy_cached_page(struct address_space *mapping, u64 offset,
			     void *buffer, size_t size)
{
	struct page *page = find_get_page(mapping, offset >> PAGE_SHIFT);
	bool usable;

	if (!page)
		return false;
	usable = PageUptodate(page) && !PageHWPoison(page);
	if (usable)
		memcpy_from_page(buffer, page, offset_in_page(offset), size);
	put_page(page);
	return usable;
}

/* Reads some of @size bytes, and returns how many. */
static ssize_t read_some(struct source *source, loff_t offset, void *buffer,
			 size_t size)
{
	struct address_space *mapping = source->file->f_mapping;
	size_t part = min_t(size_t, size, PAGE_SIZE - offset_in_page(offset));

	if (source->local)
		return kernel_read(source->file, buffer,
				   min_t(size_t, size, SZ_1M), &offset);
	if (!mapping->a_ops->read_folio)
		return -EINVAL;
	if (copy_cached_page(mapping, offset, buffer, part))
		return part;

	source->missing_offset = offset;
	source->missing_size = size;
	return -EAGAIN;
}

static bool read_source(void *ctx, u64 offset, void *buffer, size_t size)
{
	struct source *source = ctx;

	if (!source->file) {
		memcpy(buffer, source->image.start + offset, size);
		return true;
	}
	while (size) {
		ssize_t done = read_some(source, offset, buffer, size);

		if (done <= 0 || !keep_going(ctx))
			return false;
		offset += done;
		buffer += done;
		size -= done;
	}
	return true;
}

static bool open_source(struct mm_struct *mm, const struct dwu_mapping *mapping,
			struct source *source)
{
	struct vm_area_struct *vma;
	bool same;

	if (!dwu_mmap_read_lock(mm))
		return false;
	vma = vma_lookup(mm, mapping->start);
	same = vma && dwu_file_is_in(mapping->file, vma);
	if (same && vma->vm_file) {
		source->file = get_file(vma->vm_file);
		source->local = is_local(source->file);
	} else if (same) {
		source->image = dwu_arch_vdso(vma);
	} else {
		/* The file has changed since the snapshot was taken. */
		dwu_space_mark(mm, mapping->start, mapping->end);
	}
	mmap_read_unlock(mm);
	return same;
}

/* Finds where the task has the missing part of the file mapped. */
static struct dwu_touch find_touch(struct mm_struct *mm,
				   const struct source *source)
{
	VMA_ITERATOR(vmi, mm, 0);
	struct dwu_touch touch = {};
	struct vm_area_struct *vma;

	if (!source->missing_size || !dwu_mmap_read_lock(mm))
		return touch;
	for_each_vma(vmi, vma) {
		u64 within = source->missing_offset -
			     ((u64)vma->vm_pgoff << PAGE_SHIFT);

		if (vma->vm_file && vma->vm_flags & VM_READ &&
		    vma->vm_file->f_mapping == source->file->f_mapping &&
		    within < vma->vm_end - vma->vm_start) {
			touch.addr = vma->vm_start + within;
			touch.size = min_t(size_t, vma->vm_end - touch.addr,
					   source->missing_size + TOUCH_AHEAD);
			break;
		}
	}
	mmap_read_unlock(mm);
	return touch;
}

/* Even the worst file leaves half of the memory that is available. */
static u64 max_cfi_size(void)
{
	return (si_mem_available() / 2 + 1) * PAGE_SIZE / COMPILE_OVERHEAD;
}

static struct dwu_touch compile(struct dwu_account *account,
				struct mm_struct *mm, struct dwu_file *file,
				struct source *source, bool may_touch)
{
	const struct dwu_elf elf = {
		.abi = &DWU_ABI,
		.size = source->file ? file->id.size : source->image.size,
		.max_cfi_size = max_cfi_size(),
		.read = read_source,
		.keep_going = keep_going,
		.ctx = source,
	};
	struct dwu_table *table = NULL;
	struct dwu_touch touch = {};
	enum dwu_error error = dwu_elf_compile(&elf, &table);

	/* Neither of these says anything about the file. */
	if (error && (dwu_spaces_should_quit() ||
		      (source->missing_size && current->mm != mm)))
		return touch;

	if (error && source->missing_size) {
		error = DWU_ERR_READ;
		if (may_touch)
			touch = find_touch(mm, source);
	}
	if (!touch.size)
		dwu_account_settle(account, file, table,
				   error == DWU_ERR_CANCELLED ? DWU_ERR_READ :
								error);
	return touch;
}

static struct dwu_touch read_file(struct dwu_account *account,
				  struct mm_struct *mm,
				  const struct dwu_mapping *mapping,
				  bool may_touch)
{
	struct dwu_touch touch = {};
	struct source source = {};

	if (!open_source(mm, mapping, &source))
		return touch;

	if (!mutex_lock_killable(&account->compile_lock)) {
		if (dwu_file_wants_table(mapping->file, account->uid) &&
		    keep_going(NULL))
			touch = compile(account, mm, mapping->file, &source,
					may_touch);
		mutex_unlock(&account->compile_lock);
	}
	if (source.file)
		fput(source.file);
	return touch;
}

/**
 * dwu_read_files() - compile the tables that a process lacks
 * @task: one of its threads, whose user pays
 * @mm: its address space
 * @snapshot: its code
 * @may_touch: @task is current, and will act on the result and call again
 *
 * Return: memory to fault in, of size 0 if there is nothing more to do.
 */
struct dwu_touch dwu_read_files(struct task_struct *task, struct mm_struct *mm,
				const struct dwu_snapshot *snapshot,
				bool may_touch)
{
	struct dwu_account *account = NULL;
	struct dwu_touch first = {}, touch;
	kuid_t user = dwu_user_of(task);

	for (unsigned int i = 0; i < snapshot->count; i++) {
		const struct dwu_mapping *mapping = &snapshot->mappings[i];

		if (!dwu_file_wants_table(mapping->file, user))
			continue;
		account = account ?: dwu_account_get(user);
		if (!account || !keep_going(NULL))
			break;
		touch = read_file(account, mm, mapping, may_touch);
		if (!first.size)
			first = touch;
	}
	if (account)
		dwu_account_put(account);
	return first;
}
