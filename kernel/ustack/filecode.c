// SPDX-License-Identifier: GPL-2.0
#include "ustack/filecode.h"

#include <linux/pagemap.h>
#include <linux/uprobes.h>

#include "ustack/fetch.h"

/* Copies up to the end of a page, if that is in the page cache. Returns how much. */
static size_t copy_cached(struct vm_area_struct *vma, unsigned long addr,
			  u8 *to, size_t size)
{
	loff_t page = (loff_t)linear_page_index(vma, addr) << PAGE_SHIFT;

	return dwu_copy_cached(vma->vm_file, page + offset_in_page(addr), to,
			       size);
}

static void undo_breakpoints(struct vm_area_struct *vma, unsigned long addr,
			     u8 *code, size_t size)
{
#ifdef CONFIG_UPROBES
	const uprobe_opcode_t breakpoint = UPROBE_SWBP_INSN;
	const size_t step = UPROBE_SWBP_INSN_SIZE;

	for (size_t at = -addr % step; at + step <= size; at += step)
		if (!memcmp(code + at, &breakpoint, step))
			copy_cached(vma, addr + at, code + at, step);
#endif
}

/**
 * dwu_code_from_file() - complete a copy of the current task's code
 * @addr: the code's address
 * @code: the copy
 * @done: the bytes of it that could be read from the task's memory
 * @size: the bytes that are wanted
 *
 * The caller holds mmap_lock, and may have preemption off. This starts no I/O.
 *
 * Return: the bytes that there are now.
 */
size_t dwu_code_from_file(unsigned long addr, u8 *code, size_t done,
			  size_t size)
{
	struct vm_area_struct *vma = find_vma(current->mm, addr);
	size_t part = 1;

	/* On PREEMPT_RT, put_page() may sleep. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) || !vma || addr < vma->vm_start ||
	    !vma->vm_file ||
	    (vma->vm_flags & (VM_READ | VM_WRITE | VM_EXEC)) !=
		    (VM_READ | VM_EXEC))
		return done;
	size = min_t(size_t, size, vma->vm_end - addr);
	/* Without an anon_vma, no page differs from the file's. */
	if (vma->anon_vma)
		undo_breakpoints(vma, addr, code, min(done, size));
	for (; part && done < size; done += part)
		part = copy_cached(vma, addr + done, code + done, size - done);
	return done;
}
