// SPDX-License-Identifier: GPL-2.0
#include "core/source/lookup.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define NOTE_BUILD_ID 3
#define MAX_NOTES 64

/*
 * Searches .eh_frame_hdr, in the one form that linkers write, for the last
 * function that begins at or before @addr. Gives its address and its FDE's.
 */
bool dwu_lookup_fde(struct dwu_image *image, u64 addr, u64 *start, u64 *fde)
{
	static const u8 usual[] = { 1, DWU_PE_PCREL | DWU_PE_SDATA4,
				    DWU_PE_UDATA4,
				    DWU_PE_DATAREL | DWU_PE_SDATA4 };
	const Elf64_Phdr *hdr = dwu_image_segment(image, PT_GNU_EH_FRAME);
	struct {
		u8 form[sizeof(usual)];
		s32 eh_frame;
		u32 count;
	} head;
	u64 low = 0;

	if (!hdr || !dwu_image_read(image, hdr->p_vaddr, &head, sizeof(head)) ||
	    memcmp(head.form, usual, sizeof(usual)))
		return false;
	for (u64 high = head.count; low < high;) {
		u64 middle = (low + high) / 2;
		struct {
			s32 code, fde;
		} entry;

		if (!dwu_image_read(image,
				    hdr->p_vaddr + sizeof(head) +
					    middle * sizeof(entry),
				    &entry, sizeof(entry)))
			return false;
		if (hdr->p_vaddr + entry.code > addr) {
			high = middle;
			continue;
		}
		*start = hdr->p_vaddr + entry.code;
		*fde = hdr->p_vaddr + entry.fde;
		low = middle + 1;
	}
	return low;
}

/* Returns the size of the record at @addr, or 0 if that is not within @room. */
static u32 copy_record(struct dwu_image *image, u64 addr, u8 *to, u32 room)
{
	u32 length;

	if (!dwu_image_read(image, addr, &length, sizeof(length)) ||
	    length < sizeof(u32) || length > room - sizeof(length) ||
	    !dwu_image_read(image, addr, to, sizeof(length) + length))
		return 0;
	return sizeof(length) + length;
}

/* Makes a section of the FDE at @addr and its CIE alone. It lies in @l. */
bool dwu_lookup_section(struct dwu_lookup *l, struct dwu_image *image, u64 addr,
			struct dwu_section *section)
{
	u32 cie_pointer, cie_size, fde_size;

	if (!dwu_image_read(image, addr + sizeof(u32), &cie_pointer,
			    sizeof(cie_pointer)))
		return false;
	cie_size = copy_record(image, addr + sizeof(u32) - cie_pointer,
			       l->records, DWU_MAX_CIE_BYTES + 2 * sizeof(u32));
	fde_size = copy_record(image, addr, l->records + cie_size,
			       sizeof(l->records) - cie_size);
	if (!cie_size || !fde_size)
		return false;

	cie_pointer = cie_size + sizeof(u32);
	memcpy(l->records + cie_pointer, &cie_pointer, sizeof(cie_pointer));
	*section = (struct dwu_section){
		.abi = image->elf->abi,
		.data = l->records,
		.size = cie_size + fde_size,
		.addr = addr - cie_size,
		.big_endian = HOST_IS_BIG_ENDIAN,
	};
	return true;
}

/* Replaces the offset of an expression in @source with that of its copy. */
static bool add_expr(struct dwu_lone_rule *r, const u8 *source, s32 *offset,
		     u16 size)
{
	u8 *to = r->exprs + r->exprs_size;

	if (2 + size > sizeof(r->exprs) - r->exprs_size)
		return false;
	to[0] = size;
	to[1] = size >> 8;
	memcpy(to + 2, source + *offset, size);
	*offset = r->exprs_size;
	r->exprs_size += 2 + size;
	return true;
}

static bool add_save(struct dwu_lone_rule *r, const u8 *source,
		     unsigned int number, struct dwu_column column)
{
	struct dwu_save *save = &r->saves[r->rule.saves + 1];

	*save = (struct dwu_save){ column.value, r->rule.saves++, number,
				   column.how };
	return (column.how != DWU_AT_EXPR && column.how != DWU_IS_EXPR) ||
	       add_expr(r, source, &save->value, column.expr_size);
}

static bool make_rule(struct dwu_lone_rule *r,
		      const struct dwu_section *section,
		      const struct dwu_row *row)
{
	struct dwu_column ra = dwu_row_return(row);
	enum dwu_kind kind = ra.how == DWU_UNDEFINED ? DWU_RULE_OUTERMOST :
						       DWU_RULE_GENERAL;
	bool is_expr = row->cfa.how == DWU_IS_EXPR, fits;

	r->exprs_size = 0;
	r->table = (struct dwu_table){
		.saves = r->saves,
		.exprs = r->exprs,
		.abi = section->abi,
		.big_endian = section->big_endian,
	};
	r->rule = (struct dwu_rule){
		.cfa_offset = is_expr ? (s32)row->cfa.expr : row->cfa.offset,
		.cfa_reg = is_expr ? 0 : row->cfa.reg,
		.cfa_is_expr = is_expr,
		.signal = row->signal,
		.kind = kind,
		.ra_offset = -1,
		.fp_offset = kind << 1,
	};
	fits = (!is_expr || add_expr(r, section->data, &r->rule.cfa_offset,
				     row->cfa.expr_size)) &&
	       add_save(r, section->data, DWU_COLUMN_RA, ra);
	for (unsigned int i = DWU_NR_REGS; fits && i--;)
		if (row->specified & BIT_ULL(i))
			fits = add_save(r, section->data, i, row->columns[i]);
	return fits;
}

/* Finds the rule that the file's table would have for the code at @addr. */
bool dwu_lookup_rule(struct dwu_lookup *l, struct dwu_image *image, u64 addr,
		     struct dwu_lone_rule *result)
{
	struct dwu_rows *rows = &l->rows;
	struct dwu_section section;
	struct dwu_reader reader;
	enum dwu_error error;
	struct dwu_fde fde;
	bool found = false;
	u64 start, record;

	if (!dwu_lookup_fde(image, addr, &start, &record) ||
	    !dwu_lookup_section(l, image, record, &section))
		return false;
	dwu_reader_init(&reader, &section);
	if (!dwu_reader_next(&reader, &fde, &error) || error)
		return false;

	/* A fault anywhere in the FDE costs all of its rows. */
	dwu_rows_init(rows, &section);
	for (dwu_rows_start(rows, &fde); dwu_rows_next(rows);)
		if (addr >= rows->start && addr < rows->end)
			found = make_rule(result, &section, &rows->row);
	return found && !rows->error;
}

/* Returns the size of the build ID, or 0 if there is none to be read. */
unsigned int dwu_lookup_build_id(struct dwu_image *image,
				 u8 id[DWU_MAX_BUILD_ID])
{
	unsigned int nr_notes = 0;

	for (unsigned int i = 0; i < image->header.e_phnum; i++) {
		const Elf64_Phdr *segment = &image->segments[i];
		u64 mask = segment->p_align == 8 ? 7 : 3, at = 0;
		struct {
			u32 name_size, size, type;
			char name[4];
		} note;

		while (segment->p_type == PT_NOTE && at < segment->p_filesz &&
		       nr_notes++ < MAX_NOTES &&
		       dwu_image_read(image, segment->p_vaddr + at, &note,
				      sizeof(note))) {
			at += offsetof(typeof(note), name) + note.name_size;
			at = (at + mask) & ~mask;
			if (note.type == NOTE_BUILD_ID &&
			    note.name_size == sizeof(note.name) &&
			    !memcmp(note.name, "GNU", sizeof(note.name)) &&
			    note.size <= DWU_MAX_BUILD_ID &&
			    dwu_image_read(image, segment->p_vaddr + at, id,
					   note.size))
				return note.size;
			at = (at + note.size + mask) & ~mask;
		}
	}
	return 0;
}
