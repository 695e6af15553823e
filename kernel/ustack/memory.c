// SPDX-License-Identifier: GPL-2.0
/*
 * NUMA balancing makes resident pages inaccessible until they are next touched,
 * and a thread does not touch its outer frames. So after its first fault, a walk
 * looks in the page tables, and reads such pages through the kernel's own
 * mapping. That leaves the balancer's statistics as they were.
 */
#include "ustack/memory.h"

#include "core/bounds.h"
#include "ustack/space.h"

#ifdef DWU_HAS_HINTED_PAGES
/*
 * Returns the page frame at @addr if it is resident but inaccessible, or else 0.
 * Interrupts are off, which keeps the page tables from being freed.
 */
static unsigned long inaccessible_pfn(unsigned long addr)
{
	pgd_t *pgdp = pgd_offset(current->mm, addr), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pmd_t pmd;
	pte_t pte;

	if (pgd_none(pgd))
		return 0;
	p4dp = p4d_offset_lockless(pgdp, pgd, addr);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d))
		return 0;
	pudp = pud_offset_lockless(p4dp, p4d, addr);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud) || pud_leaf(pud))
		return 0;
	pmd = READ_ONCE(*pmd_offset_lockless(pudp, pud, addr));
	if (!pmd_present(pmd))
		return 0;
	if (pmd_protnone(pmd))
		return pmd_pfn(pmd) + pte_index(addr);
	if (pmd_leaf(pmd) || pmd_bad(pmd))
		return 0;
	pte = READ_ONCE(*pte_offset_kernel(&pmd, addr));
	return pte_protnone(pte) && !pte_special(pte) ? pte_pfn(pte) : 0;
}

/* mprotect(PROT_NONE) gives the same entries, and only the mappings can tell. */
static bool may_read(const struct dwu_memory *memory, unsigned long addr)
{
	struct vm_area_struct *vma;

	if (!memory->has_mmap_lock)
		return dwu_space_may_read(dwu_space_find(current->mm), addr);
	vma = find_vma(current->mm, addr);
	return vma && vma->vm_flags & VM_READ && !dwu_vma_is_hidden(vma);
}

static bool fill_window(struct dwu_memory *memory, unsigned long addr)
{
	unsigned long flags, pfn;

	if (!dwu_may_be_hinted() || addr >= TASK_SIZE_MAX)
		return false;
	addr &= memory->mask;
	memory->window_at = 1;

	local_irq_save(flags);
	pfn = inaccessible_pfn(addr);
	if (pfn && may_read(memory, addr) &&
	    !copy_from_kernel_nofault(
		    memory->window, __va(PFN_PHYS(pfn)) + offset_in_page(addr),
		    DWU_WINDOW_BYTES)) {
		/* We hold no reference, so the page may have been freed since. */
		smp_rmb();
		if (inaccessible_pfn(addr) == pfn)
			memory->window_at = addr;
	}
	local_irq_restore(flags);
	return memory->window_at == addr;
}
#else
static bool fill_window(struct dwu_memory *memory, unsigned long addr)
{
	return false;
}
#endif

static size_t copy_hinted(struct dwu_memory *memory, unsigned long addr,
			  u8 *buffer, size_t size)
{
	size_t skip = addr % DWU_WINDOW_BYTES;

	if (addr - skip != memory->window_at &&
	    !fill_window(memory, addr - skip))
		return 0;
	size = min(size, DWU_WINDOW_BYTES - skip);
	memcpy(buffer, memory->window + skip, size);
	return size;
}

/* Whole aligned words never straddle a page, so all that is there is read. */
static __always_inline size_t copy_mapped(unsigned long addr, u8 *to,
					  size_t size)
{
	u8 __user *start = (u8 __user *)addr, *from = start, *end = from + size;
	unsigned long word;

	if (!user_read_access_begin(start, size))
		return 0;
	for (; !IS_ALIGNED((unsigned long)from, sizeof(word)) && from < end;
	     from++, to++)
		unsafe_get_user(*to, from, out);
	for (; from + sizeof(word) <= end; from += sizeof(word)) {
		unsafe_get_user(word, (unsigned long __user *)from, out);
		__builtin_memcpy(to, &word, sizeof(word));
		to += sizeof(word);
	}
	for (; from < end; from++, to++)
		unsafe_get_user(*to, from, out);
out:
	user_read_access_end();
	return from - start;
}

/*
 * A page fault takes long, and perf answers a slow NMI by lowering the sample
 * rate of the whole machine. So a walk gets only a few.
 */
static noinline size_t copy_with_care(struct dwu_memory *memory,
				      unsigned long addr, u8 *buffer,
				      size_t size)
{
	size_t done;

	if ((addr & PAGE_MASK) == memory->bad_page)
		return 0;
	done = copy_hinted(memory, addr, buffer, size);
	if (done || memory->nr_faults >= DWU_MAX_FAULTS)
		return done;

	size = min(size, PAGE_SIZE - offset_in_page(addr));
	done = copy_mapped(addr, buffer, size);
	if (!done) {
		dwu_memory_note_fault(memory);
		memory->bad_page = addr & PAGE_MASK;
	}
	return done;
}

/* Returns how many of the @size bytes at @addr could be read. */
size_t dwu_memory_read(struct dwu_memory *memory, unsigned long addr,
		       void *buffer, size_t size)
{
	size_t done = 0, part;

	if (likely(!memory->nr_faults)) {
		done = copy_mapped(addr, buffer, size);
		if (likely(done == size))
			return done;
		dwu_memory_note_fault(memory);
	}
	do {
		part = copy_with_care(memory, addr + done, buffer + done,
				      size - done);
		done += part;
	} while (part && done < size);
	return done;
}

/* Copies any number of pages, and leaves @buffer as it is for those not resident. */
void dwu_memory_copy_resident(struct dwu_memory *memory, unsigned long addr,
			      void *buffer, size_t size)
{
	pagefault_disable();
	for (size_t done = 0, part; done < size; done += part) {
		part = min(size - done,
			   PAGE_SIZE - offset_in_page(addr + done));
		dwu_memory_begin(memory);
		dwu_memory_read(memory, addr + done, buffer + done, part);
	}
	pagefault_enable();
}
