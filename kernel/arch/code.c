// SPDX-License-Identifier: GPL-2.0
#include "arch/code.h"

#include <linux/uaccess.h>

#include "compat/compat.h"
#include "compat/text.h"
#include "core/walk/apply.h"

bool dwu_kcode_has(struct dwu_kcode *code, unsigned long addr)
{
	unsigned long page = addr & PAGE_MASK;

	if (!page || (page != code->page && !dwu_is_kernel_text(addr)))
		return false;
	code->page = page;
	return true;
}

/*
 * A stray address is never read: it could be a device's register. Even code can
 * be unmapped meanwhile.
 */
static unsigned int read_code(void *code, unsigned long addr, void *buffer,
			      unsigned int size)
{
	u32 words[DWU_TEXT_WINDOW / sizeof(u32)];
	unsigned int skip = addr % sizeof(u32), count = 0;
	u32 *from = (u32 *)(addr - skip);

	pagefault_disable();
	while (count < ARRAY_SIZE(words) &&
	       dwu_kcode_has(code, (unsigned long)(from + count)) &&
	       dwu_get_kernel_u32(&words[count], from + count))
		count++;
	pagefault_enable();
	if (!count)
		return 0;
	size = min_t(unsigned int, size, count * sizeof(u32) - skip);
	memcpy(buffer, (u8 *)words + skip, size);
	return size;
}

static struct dwu_code_reader *reader_of(struct dwu_kcode *code,
					 const struct dwu_abi *abi)
{
	dwu_code_reader_init(&code->reader, abi, read_code, code);
	code->reader.text.big_endian = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN);
	return &code->reader;
}

bool dwu_kcode_follows_call(struct dwu_kcode *code, const struct dwu_abi *abi,
			    unsigned long ra)
{
	unsigned long target;

	return dwu_follows_call(reader_of(code, abi), ra, &target);
}

/* Reads the rule of the walk's frame into @code, and says how sure it is. */
enum dwu_method dwu_kcode_read(struct dwu_kcode *code, struct dwu_walk *w)
{
	struct dwu_code_reader *r = reader_of(code, w->abi);
	int budget = min_t(int, DWU_MAX_FRAME_INSNS,
			   DWU_MAX_WALK_INSNS - (int)w->work);

	code->rule.method = DWU_BY_NOTHING;
	if (budget <= 0)
		return DWU_BY_NOTHING;
	dwu_read_rule(r, w->at.pc, w->at.exact, budget, &code->rule);
	w->work += budget - r->budget;
	if (w->at.sp_is_bound && code->rule.cfa_reg == w->abi->sp)
		code->rule.method = DWU_BY_NOTHING;
	return code->rule.method;
}

/* Does the path that was read end in a return through some other register? */
static bool spares_link(struct dwu_code_reader *r)
{
	struct dwu_insn insn;

	return r->abi->decode(&r->text, r->now.pc, &insn) &&
	       insn.op == DWU_OP_RETURN && insn.base != r->abi->link;
}

/* Gets what the link register holds at the end of that path. */
static bool last_link(struct dwu_code_reader *r, struct dwu_walk *w,
		      unsigned long *link)
{
	union dwu_value value;

	if (!dwu_path_get(r, w->abi->link, &value) ||
	    value.form & DWU_VALUE_VIA || !dwu_walk_reg(w, value.root, link))
		return false;
	*link += value.offset;
	return !(value.form & DWU_VALUE_AT) || dwu_read_word(w, *link, link);
}

/*
 * Applies the rule that was read. The result is yet to be checked. The caller's
 * other registers go to @w->spare.
 */
bool dwu_kcode_apply(struct dwu_kcode *code, struct dwu_walk *w,
		     struct dwu_frame *caller)
{
	struct dwu_code_reader *r = &code->reader;
	bool with_regs = dwu_code_needs_regs(w->abi, &code->rule);
	bool to_entry = code->rule.method == DWU_BY_RETURN && spares_link(r);
	unsigned int link = w->abi->link;
	unsigned long unused;

	/* No register has kept a return address across a call. */
	if (code->rule.flags & DWU_CODE_RA_IN_REG && !w->at.exact)
		return false;
	/* Bringing the registers up to date overwrites @w->spare, so do it now. */
	if ((with_regs || to_entry) &&
	    !dwu_walk_reg(w, code->rule.cfa_reg, &unused))
		return false;
	w->spare->known = 0;
	if (dwu_apply_code_rule(w, &w->at, &code->rule, caller, with_regs))
		return false;

	/* ftrace returns into a function that has yet to save its link. */
	if (to_entry) {
		caller->exact = true;
		if (last_link(r, w, &w->spare->r[link]))
			w->spare->known |= BIT_ULL(link);
	}
	return true;
}

/* Gets the caller of an interrupted function that has no frame. */
bool dwu_kcode_by_link(struct dwu_walk *w, struct dwu_frame *caller)
{
	*caller = (struct dwu_frame){
		.sp = w->at.sp,
		.fp = w->at.fp,
		.source = DWU_FROM_CODE,
	};
	return w->at.exact && dwu_walk_reg(w, w->abi->link, &caller->pc);
}
