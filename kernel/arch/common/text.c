// SPDX-License-Identifier: GPL-2.0
/*
 * Where kernel code is. kernel_text_address() is not exported, so ask the page
 * tables. A stray address is never read: it could be a device's register.
 */
#include <linux/pgtable.h>
#include <linux/uaccess.h>

#include "arch/arch.h"

/* Leaf entries have one format at every level. */
static bool is_executable(unsigned long addr)
{
	pgd_t *pgdp = pgd_offset_pgd(dwu_arch_kernel_pgd(), addr);
	pgd_t pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pmd_t *pmdp, pmd;

	if (!pgd_present(pgd) || pgd_leaf(pgd))
		return false;
	p4dp = p4d_offset_lockless(pgdp, pgd, addr);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d) || p4d_leaf(p4d))
		return false;
	pudp = pud_offset_lockless(p4dp, p4d, addr);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud) || pud_leaf(pud))
		return dwu_arch_is_kernel_code(pud_val(pud));
	pmdp = pmd_offset_lockless(pudp, pud, addr);
	pmd = READ_ONCE(*pmdp);
	if (!pmd_present(pmd) || pmd_leaf(pmd))
		return dwu_arch_is_kernel_code(pmd_val(pmd));
	return dwu_arch_is_kernel_code(
		pte_val(READ_ONCE(*pte_offset_kernel(&pmd, addr))));
}

bool dwu_arch_is_code(struct dwu_kwalk *kw, unsigned long pc)
{
	unsigned long page = pc & PAGE_MASK;

	if (!dwu_arch_may_be_code(pc) ||
	    (page != kw->arch.code_page && !is_executable(page)))
		return false;
	kw->arch.code_page = page;
	return true;
}

/* Gets 2 or 4 aligned bytes. The code can be unmapped meanwhile. */
bool dwu_link_read_code(struct dwu_walk *w, unsigned long addr,
			unsigned int size, unsigned long *value)
{
	u32 word;

	if (addr & (size - 1) || !dwu_arch_is_code(dwu_kwalk_of(w), addr))
		return false;
	pagefault_disable();
	__get_kernel_nofault(&word, (void *)(addr & ~3UL), u32, error);
	pagefault_enable();
	*value = size == 4 ? word : (u16)(word >> addr % 4 * BITS_PER_BYTE);
	return true;
error:
	pagefault_enable();
	return false;
}

/* The compilers' CFI is right: only assembly switches stacks, and has none. */
enum dwu_error dwu_arch_compile(struct dwu_job *job, const struct module *mod,
				struct dwu_table **table)
{
	return dwu_compile(job, table);
}
