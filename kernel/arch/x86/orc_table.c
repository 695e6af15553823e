// SPDX-License-Identifier: GPL-2.0
/* Builds a table from ORC data, for code that has no CFI loaded. */
#include <linux/hash.h>

#include "arch/arch.h"
#include "arch/x86/orc_hint.h"
#include "compat/orc_data.h"
#include "core/table/builder.h"

#define WORD ((int)sizeof(long))
#define ENTRIES_PER_PAUSE 4096

/* A few hundred distinct entries make up nearly all of the kernel's. */
#define RECENT_BITS 10

struct recent {
	u64 entry;
	u32 rule;
};

struct converter {
	struct recent recent[1 << RECENT_BITS];
	struct dwu_row row;
	struct dwu_realigned_exprs exprs; /* of @row */
	struct dwu_builder builder;
};

/* ORC knows nothing of the callee-saved registers but rbp, so they are lost. */
static void init_row(struct dwu_row *row)
{
	unsigned long lost = dwu_abi_x86.callee_saved;
	unsigned int reg;

	*row = (struct dwu_row){
		.not_dwarf = true,
		.specified = lost | BIT_ULL(DWU_COLUMN_RA),
	};
	for_each_set_bit(reg, &lost, DWU_NR_REGS)
		row->columns[reg].how = DWU_UNDEFINED;
}

static bool fill_realigned(struct converter *c, const struct orc_entry *entry)
{
	c->exprs = dwu_realigned_exprs(&dwu_abi_x86, entry->sp_offset);
	c->row.cfa = (struct dwu_cfa){
		.how = DWU_IS_EXPR,
		.expr = offsetof(struct dwu_realigned_exprs, cfa),
		.expr_size = sizeof(c->exprs.cfa),
	};
	c->row.columns[dwu_abi_x86.fp] = (struct dwu_column){
		.how = DWU_AT_EXPR,
		.value = offsetof(struct dwu_realigned_exprs, fp),
		.expr_size = sizeof(c->exprs.fp),
	};
	return entry->sp_offset >= DWU_LOWEST_SLOT && entry->sp_offset < 0 &&
	       entry->bp_reg == ORC_REG_BP && !entry->bp_offset;
}

/* Returns false if a row cannot say what @entry does. */
static bool fill_row(struct converter *c, const struct orc_entry *entry)
{
	struct dwu_row *row = &c->row;
	struct dwu_column *ra = &row->columns[DWU_COLUMN_RA];
	struct dwu_column *bp = &row->columns[dwu_abi_x86.fp];

	row->cfa = (struct dwu_cfa){
		.how = DWU_IN_REGISTER,
		.reg = entry->sp_reg == ORC_REG_BP ? dwu_abi_x86.fp :
						     dwu_abi_x86.sp,
		.offset = entry->sp_offset,
	};
	if (entry->bp_reg == ORC_REG_UNDEFINED)
		*bp = (struct dwu_column){ .how = DWU_SAME };
	else
		*bp = (struct dwu_column){ entry->bp_offset,
					   .how = DWU_AT_OFFSET };

	if (dwu_orc_type(entry) == DWU_ORC_TYPE_END_OF_STACK) {
		*ra = (struct dwu_column){ .how = DWU_UNDEFINED };
		return true;
	}
	/* A return trampoline's address has been popped, so its slot is stale. */
	if (entry->sp_reg == ORC_REG_SP && entry->sp_offset < WORD)
		return false;
	*ra = (struct dwu_column){ -WORD, .how = DWU_AT_OFFSET };
	if (dwu_orc_type(entry) != DWU_ORC_TYPE_CALL ||
	    dwu_orc_is_signal(entry))
		return false;
	if (entry->sp_reg == ORC_REG_BP_INDIRECT)
		return fill_realigned(c, entry);
	return (entry->sp_reg == ORC_REG_SP || entry->sp_reg == ORC_REG_BP) &&
	       (entry->bp_reg == ORC_REG_UNDEFINED ||
		entry->bp_reg == ORC_REG_PREV_SP);
}

static enum dwu_hint_kind hint_kind(const struct orc_entry *entry)
{
	bool bp_stays = entry->bp_reg == ORC_REG_UNDEFINED;

	if (dwu_orc_type(entry) == DWU_ORC_TYPE_REGS &&
	    dwu_orc_is_signal(entry) && entry->sp_reg == ORC_REG_SP && bp_stays)
		return DWU_HINT_EXCEPTION;
	if (dwu_orc_type(entry) != DWU_ORC_TYPE_CALL ||
	    dwu_orc_is_signal(entry))
		return DWU_HINT_NONE;
	if (entry->sp_reg == ORC_REG_SP_INDIRECT && DWU_ORC_ADDS_AFTER_LOAD &&
	    (bp_stays || entry->bp_reg == ORC_REG_PREV_SP))
		return DWU_HINT_OTHER_STACK;
	return DWU_HINT_NONE;
}

static u16 hint_for(const struct orc_entry *entry)
{
	int bp_offset = entry->bp_reg == ORC_REG_UNDEFINED ? 0 :
							     entry->bp_offset;
	union dwu_hint hint = {
		.sp_words = entry->sp_offset / WORD,
		.bp_words = -bp_offset / WORD,
		.kind = hint_kind(entry),
	};
	bool fits = hint.sp_words * WORD == entry->sp_offset &&
		    hint.bp_words * WORD == -bp_offset;

	return hint.kind && fits ? hint.bits : 0;
}

static u32 rule_for(struct converter *c, const struct orc_entry *entry)
{
	struct recent *recent;
	u64 key = 0;

	memcpy(&key, entry, sizeof(*entry));
	recent = &c->recent[hash_64(key, RECENT_BITS)];
	if (recent->entry == key)
		return recent->rule;

	recent->entry = key;
	if (fill_row(c, entry))
		recent->rule = dwu_builder_rule(&c->builder, &c->row, true);
	else
		recent->rule = dwu_builder_gap(&c->builder, hint_for(entry));
	return recent->rule;
}

static enum dwu_error add_entries(struct converter *c,
				  const struct dwu_orc_data *orc,
				  struct dwu_extent *text, u32 *nr_rows)
{
	unsigned long start = (unsigned long)text->start, offset = 0;
	enum dwu_error error = DWU_OK;
	size_t i;

	/* Each range ends where the next begins, so the last entry has none. */
	for (i = 0; i + 1 < orc->count && !error; i++) {
		unsigned long from = dwu_orc_ip(orc, i) - start;
		unsigned long to = dwu_orc_ip(orc, i + 1) - start;

		if (from < offset || from >= to || to > text->size)
			continue;
		error = dwu_builder_add(&c->builder, from,
					rule_for(c, &orc->entries[i]));
		offset = to;
		if (!(++*nr_rows % ENTRIES_PER_PAUSE))
			cond_resched();
	}
	text->size = offset;
	return error ?: dwu_builder_add(&c->builder, offset, DWU_GAP);
}

enum dwu_error dwu_arch_orc_table(const struct module *mod,
				  struct dwu_extent *text,
				  struct dwu_table **table)
{
	struct dwu_format format = { .abi = &dwu_abi_x86 };
	struct dwu_orc_data orc = dwu_orc_data(mod);
	enum dwu_error error;
	struct converter *c;
	u32 nr_rows = 0;

	if (!orc.count)
		return DWU_ERR_NO_CFI;
	/* The kernel's text comes before its ORC data, and its init text after. */
	if (!mod) {
		text->start = offset_to_ptr(orc.ips);
		text->size = (const u8 *)orc.ips - text->start;
	}

	c = dwu_alloc(sizeof(*c));
	if (!c)
		return DWU_ERR_MEMORY;
	memset(c->recent, 0xff, sizeof(c->recent));
	init_row(&c->row);
	format.exprs = (const u8 *)&c->exprs;
	error = dwu_builder_init(&c->builder, &format) ?:
			add_entries(c, &orc, text, &nr_rows);
	if (!error)
		error = nr_rows ? dwu_builder_finish(&c->builder, table) :
				  DWU_ERR_NO_CFI;
	if (!error)
		(*table)->nr_rows = nr_rows;
	dwu_builder_deinit(&c->builder);
	dwu_free(c);
	return error;
}
