// SPDX-License-Identifier: GPL-2.0
#include "core/code/rule.h"

/* Makes the rule of a frame whose FP points at its record. */
void dwu_record_rule(const struct dwu_abi *abi, struct dwu_code_rule *rule)
{
	*rule = (struct dwu_code_rule){
		.cfa_reg = abi->fp,
		.cfa_offset = abi->record + 2 * abi->word_size,
		.ra = -1,
		.fp = -2,
		.flags = abi->record_ends_frame ? 0 : DWU_CODE_SP_BOUND,
		.method = DWU_BY_RECORD,
	};
	memset(rule->saved, DWU_CODE_LOST, sizeof(rule->saved));
}

/* Makes the rule of code that has lowered SP by @frame_size, and saved nothing. */
void dwu_leaf_rule(const struct dwu_abi *abi, int frame_size,
		   struct dwu_code_rule *rule)
{
	bool pushed = abi->link == DWU_NO_REG;

	*rule = (struct dwu_code_rule){
		.cfa_reg = abi->sp,
		.cfa_offset = (u32)frame_size + (pushed ? abi->word_size : 0),
		.ra = pushed ? -1 : abi->link,
		.flags = pushed ? 0 : DWU_CODE_RA_IN_REG,
	};
}

/* Returns where @reg is in &dwu_code_rule.saved. */
static unsigned int rank_of(const struct dwu_abi *abi, unsigned int reg)
{
	return hweight32(dwu_code_saved_regs(abi) & (BIT_ULL(reg) - 1));
}

/* Returns what @rule says of a register or %DWU_COLUMN_RA, in CFI's terms. */
struct dwu_column dwu_code_column(const struct dwu_abi *abi,
				  const struct dwu_code_rule *rule,
				  unsigned int column)
{
	const struct dwu_column lost = { .how = DWU_UNDEFINED };
	unsigned int rank;
	int words;

	if (column == DWU_COLUMN_RA) {
		if (rule->flags & DWU_CODE_RA_IN_REG)
			return (struct dwu_column){ .how = DWU_IN_REGISTER,
						    .value = rule->ra };
		words = rule->ra;
	} else if (column == abi->sp) {
		if (rule->flags & DWU_CODE_SP_BOUND)
			return lost;
		if (!(rule->flags & DWU_CODE_SP_SAVED))
			return (struct dwu_column){ .how = DWU_IS_OFFSET };
		words = rule->slot;
	} else if (column == abi->fp) {
		if (rule->fp == DWU_CODE_FP_LOST)
			return lost;
		if (!rule->fp)
			return (struct dwu_column){ .how = DWU_SAME };
		words = rule->fp;
	} else {
		if (!(dwu_code_saved_regs(abi) >> column & 1))
			return lost;
		rank = rank_of(abi, column);
		if (rule->saved[rank] == DWU_CODE_LOST)
			return lost;
		if (!rule->saved[rank])
			return (struct dwu_column){ .how = DWU_SAME };
		words = dwu_code_saves_base(rule) + rule->saved[rank];
	}
	return (struct dwu_column){ .how = DWU_AT_OFFSET,
				    .value = words * abi->word_size };
}

/* Restates a plain rule from @table. Returns false for any other. */
bool dwu_code_rule_from_cfi(const struct dwu_table *table,
			    const struct dwu_rule *cfi,
			    struct dwu_code_rule *rule)
{
	const struct dwu_save *save;
	const struct dwu_abi *abi;

	if (!cfi || cfi->kind != DWU_RULE_PLAIN)
		return false;
	abi = table->abi;
	*rule = (struct dwu_code_rule){
		.cfa_reg = cfi->cfa_reg,
		.cfa_offset = cfi->cfa_offset,
		.ra = cfi->ra_offset / abi->word_size,
		.fp = (cfi->fp_offset & -abi->word_size) / abi->word_size,
	};
	dwu_for_each_save(save, table, cfi) {
		s8 saved = save->how == DWU_SAME ? 0 : DWU_CODE_LOST;

		if (save->how == DWU_AT_OFFSET)
			saved = dwu_to_saved(abi, rule, save->value);
		if (dwu_code_saved_regs(abi) & BIT_ULL(save->column))
			rule->saved[rank_of(abi, save->column)] = saved;
	}
	return true;
}
