// SPDX-License-Identifier: GPL-2.0
/* kernel_text_address() is not exported, so a module asks the page tables. */
#include "compat/text.h"

#include <linux/mm.h>
#include <linux/pgtable.h>

#ifdef MODULE
#ifdef CONFIG_ARM64
/* The boot protocol keeps the image, and so this table, within 48 bits. */
static pgd_t *kernel_pgd(void)
{
	return __va(read_sysreg(ttbr1_el1) & GENMASK(47, PAGE_SHIFT));
}

static bool may_be_code(unsigned long addr)
{
	return addr >= MODULES_VADDR && addr < VMALLOC_END;
}

static bool maps_code(unsigned long entry)
{
	return (entry & (PTE_VALID | PTE_PXN)) == PTE_VALID;
}
#else /* RISC-V */
/* Every task's tables map the kernel too. */
static pgd_t *kernel_pgd(void)
{
	return pfn_to_virt(csr_read(CSR_SATP) & SATP_PPN);
}

static bool may_be_code(unsigned long addr)
{
	return addr >= VMALLOC_START;
}

static bool maps_code(unsigned long entry)
{
	return (entry & (_PAGE_PRESENT | _PAGE_EXEC | _PAGE_USER)) ==
	       (_PAGE_PRESENT | _PAGE_EXEC);
}
#endif

/* Leaf entries have one format at every level. */
static bool is_executable(unsigned long addr)
{
	pgd_t *pgdp = pgd_offset_pgd(kernel_pgd(), addr);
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
		return maps_code(pud_val(pud));
	pmdp = pmd_offset_lockless(pudp, pud, addr);
	pmd = READ_ONCE(*pmdp);
	if (!pmd_present(pmd) || pmd_leaf(pmd))
		return maps_code(pmd_val(pmd));
	return maps_code(pte_val(READ_ONCE(*pte_offset_kernel(&pmd, addr))));
}

bool dwu_is_kernel_text(unsigned long addr)
{
	return may_be_code(addr) && is_executable(addr);
}
#endif /* MODULE */
