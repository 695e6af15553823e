// SPDX-License-Identifier: GPL-2.0
#include "core/source/dwarf/record.h"

#define HDR_VERSION 1

#include "core/bounds.h"

#define NO_CIE ((size_t)-1)

/* What CIEs and FDEs have in common. */
struct record {
	size_t end;
	u64 cie_offset;
	enum {
		RECORD_PADDING,
		RECORD_CIE,
		RECORD_FDE
	} kind;
};

static bool read_format(struct dwu_cursor *c, u8 format, u8 addr_size,
			u64 *value)
{
	switch (format) {
	case DWU_PE_SDATA4:
		*value = dwu_signed(c, 4);
		return true;
	case DWU_PE_ABSPTR:
	case DWU_PE_SIGNED:
		*value = dwu_unsigned(c, addr_size);
		return true;
	case DWU_PE_ULEB128:
	case DWU_PE_SLEB128:
		*value = dwu_leb(c, format & DWU_PE_SIGNED);
		return true;
	case DWU_PE_UDATA2:
	case DWU_PE_UDATA4:
	case DWU_PE_UDATA8:
		*value = dwu_unsigned(c, 1 << (format - 1));
		return true;
	case DWU_PE_SDATA2:
		*value = dwu_signed(c, 2);
		return true;
	case DWU_PE_SDATA8:
		*value = dwu_signed(c, 8);
		return true;
	}
	return false;
}

/**
 * dwu_read_pointer() - read an encoded pointer
 * @section: the section that @c reads
 * @c: is at the pointer
 * @encoding: DWU_PE_*. An indirect pointer is refused, since what it points at
 *	is not known before the dynamic linker has run.
 * @addr_size: bytes in an address
 * @func: the base of function-relative pointers
 * @pointer: the result
 *
 * Return: %DWU_OK, or the error.
 */
enum dwu_error dwu_read_pointer(const struct dwu_section *section,
				struct dwu_cursor *c, u8 encoding, u8 addr_size,
				u64 func, u64 *pointer)
{
	u64 here = section->addr + (c->pos - section->data);
	u64 base = 0, value;

	switch (encoding & ~DWU_PE_FORMAT) {
	case DWU_PE_ABSPTR:
		break;
	case DWU_PE_PCREL:
		base = here;
		break;
	case DWU_PE_TEXTREL:
		base = section->text_base;
		break;
	case DWU_PE_DATAREL:
		base = section->data_base;
		break;
	case DWU_PE_FUNCREL:
		base = func;
		break;
	case DWU_PE_ALIGNED:
		dwu_skip(c, -here & (addr_size - 1));
		break;
	default:
		return DWU_ERR_ENCODING;
	}

	if (!read_format(c, encoding & DWU_PE_FORMAT, addr_size, &value))
		return DWU_ERR_ENCODING;
	*pointer = addr_size == 4 ? (u32)(base + value) : base + value;
	return c->failed ? DWU_ERR_TRUNCATED : DWU_OK;
}

/* Leaves @c on the body. Always sets @rec->end, to where the next may be. */
static __always_inline enum dwu_error
read_record(const struct dwu_section *section, size_t offset,
	    struct dwu_cursor *c, struct record *rec)
{
	size_t id_offset;
	u64 length, id;
	bool dwarf64;

	*c = dwu_cursor(section->data + offset, section->size - offset,
			section->big_endian);
	length = dwu_unsigned(c, 4);
	dwarf64 = length == U32_MAX;
	if (dwarf64)
		length = dwu_unsigned(c, 8);
	*rec = (struct record){ .end = section->size, .kind = RECORD_PADDING };
	if (c->failed || length > dwu_left(c))
		return DWU_ERR_LENGTH;

	id_offset = c->pos - section->data;
	c->end = c->pos + length;
	rec->end = id_offset + length;
	if (!length)
		return DWU_OK;

	if (section->debug_frame) {
		id = dwarf64 ? dwu_unsigned(c, 8) : dwu_unsigned(c, 4);
		rec->kind = id == (dwarf64 ? U64_MAX : U32_MAX) ? RECORD_CIE :
								  RECORD_FDE;
		rec->cie_offset = id;
	} else {
		/* The LSB keeps this field at 4 bytes in a 64-bit record. */
		id = dwu_unsigned(c, 4);
		rec->kind = id ? RECORD_FDE : RECORD_CIE;
		rec->cie_offset = id_offset - id;
	}
	return c->failed ? DWU_ERR_TRUNCATED : DWU_OK;
}

static enum dwu_error read_augmentation(const struct dwu_section *section,
					struct dwu_cursor *c,
					const char *letters,
					struct dwu_cie *cie)
{
	u64 size = dwu_uleb(c), personality;
	struct dwu_cursor data = *c;
	enum dwu_error error = DWU_OK;
	u8 encoding;

	dwu_skip(c, size);
	data.end = c->pos;

	for (; *letters && !error; letters++) {
		switch (*letters) {
		case 'R':
			cie->encoding = dwu_u8(&data);
			break;
		case 'P':
			encoding = dwu_u8(&data);
			if (encoding == DWU_PE_OMIT)
				break;
			error = dwu_read_pointer(section, &data,
						 encoding & ~DWU_PE_INDIRECT,
						 cie->addr_size, 0,
						 &personality);
			break;
		case 'L':
			dwu_u8(&data);
			break;
		case 'S': /* noted by the caller */
		case 'B': /* arm64: signed with the B key, and stripped alike */
		case 'G': /* arm64: the frame is tagged memory */
			break;
		default:
			return DWU_ERR_AUGMENTATION;
		}
	}
	return data.failed ? DWU_ERR_TRUNCATED : error;
}

static enum dwu_error read_cie(const struct dwu_section *section,
			       struct dwu_cursor c, struct dwu_cie *cie)
{
	enum dwu_error error = DWU_OK;
	const char *letters;
	u8 version;

	if (dwu_left(&c) > DWU_MAX_CIE_BYTES)
		return DWU_ERR_CIE_SIZE;

	version = dwu_u8(&c);
	if (version != 1 && version != 3 && version != 4)
		return DWU_ERR_CIE_VERSION;

	letters = (const char *)c.pos;
	dwu_skip(&c, strnlen(letters, dwu_left(&c)) + 1);
	if (c.failed)
		return DWU_ERR_TRUNCATED;

	cie->addr_size = section->abi->word_size;
	if (version == 4) {
		cie->addr_size = dwu_u8(&c);
		if ((cie->addr_size != 4 && cie->addr_size != 8) || dwu_u8(&c))
			return DWU_ERR_ADDRESS_SIZE;
	}
	cie->code_align = dwu_uleb(&c);
	cie->data_align = dwu_sleb(&c);
	cie->ra_column = version == 1 ? dwu_u8(&c) : dwu_uleb(&c);
	cie->encoding = DWU_PE_ABSPTR;
	cie->has_aug_data = letters[0] == 'z';
	/* In .debug_frame, gas writes 'S' with no 'z' before it. */
	cie->signal_frame = strchr(letters, 'S');

	if (cie->has_aug_data)
		error = read_augmentation(section, &c, letters + 1, cie);
	else if (letters[strspn(letters, "SBG")])
		error = DWU_ERR_AUGMENTATION;

	cie->program = c;
	return c.failed ? DWU_ERR_TRUNCATED : error;
}

static enum dwu_error find_cie(struct dwu_reader *r, u64 offset,
			       const struct dwu_cie **found)
{
	enum dwu_error error;
	struct dwu_cursor body;
	struct dwu_cie *cie;
	struct record rec;

	if (offset >= r->section->size)
		return DWU_ERR_CIE_POINTER;

	if (r->cies[r->newest].offset != offset)
		r->newest = !r->newest;
	cie = &r->cies[r->newest];
	*found = cie;
	if (cie->offset == offset)
		return DWU_OK;

	if (read_record(r->section, offset, &body, &rec) ||
	    rec.kind != RECORD_CIE)
		return DWU_ERR_CIE_POINTER;
	error = read_cie(r->section, body, cie);
	cie->offset = error ? NO_CIE : offset;
	return error;
}

static enum dwu_error read_range(const struct dwu_section *section,
				 struct dwu_cursor *c,
				 const struct dwu_cie *cie, struct dwu_fde *fde)
{
	enum dwu_error error;

	/* Nearly every .eh_frame, which is worth a short cut. */
	if (cie->encoding == (DWU_PE_PCREL | DWU_PE_SDATA4) &&
	    cie->addr_size == 8 && dwu_left(c) >= 8) {
		fde->start = section->addr + (c->pos - section->data);
		fde->start += dwu_signed(c, 4);
		fde->size = dwu_signed(c, 4);
		return DWU_OK;
	}

	error = dwu_read_pointer(section, c, cie->encoding, cie->addr_size, 0,
				 &fde->start);
	if (!error)
		read_format(c, cie->encoding & DWU_PE_FORMAT, cie->addr_size,
			    &fde->size);
	return error;
}

static enum dwu_error read_fde(struct dwu_reader *r, u64 cie_offset,
			       struct dwu_fde *fde)
{
	struct dwu_cursor *c = &fde->program;
	const struct dwu_cie *cie;
	enum dwu_error error;

	error = find_cie(r, cie_offset, &cie);
	if (error)
		return error;
	error = read_range(r->section, c, cie, fde);
	if (error)
		return error;

	if (cie->has_aug_data)
		dwu_skip(c, dwu_uleb(c));
	if (c->failed)
		return DWU_ERR_TRUNCATED;
	if (fde->start + fde->size < fde->start)
		return DWU_ERR_LOCATION;

	fde->cie = cie;
	return DWU_OK;
}

void dwu_reader_init(struct dwu_reader *r, const struct dwu_section *section)
{
	*r = (struct dwu_reader){
		.section = section,
		.cies = { { .offset = NO_CIE }, { .offset = NO_CIE } },
	};
}

/**
 * dwu_reader_next() - read the next FDE
 * @r: the reader
 * @fde: the result. After an error only its offset is set, and its start if
 *	that could be read (else zero).
 * @error: %DWU_OK, or why the record is of no use. A broken CIE is reported at
 *	each FDE that is lost with it.
 *
 * Reading goes on after an error, unless the record's length was at fault:
 * nothing else says where the next one is.
 *
 * Return: false at the end of the section.
 */
bool dwu_reader_next(struct dwu_reader *r, struct dwu_fde *fde,
		     enum dwu_error *error)
{
	struct record rec;

	while (r->next < r->section->size) {
		fde->offset = r->next;
		fde->start = 0;
		*error = read_record(r->section, r->next, &fde->program, &rec);
		r->next = rec.end;
		if (*error)
			return true;
		/* "ld -r" can leave a terminator in mid-section. */
		if (rec.kind != RECORD_FDE)
			continue;
		*error = read_fde(r, rec.cie_offset, fde);
		return true;
	}
	return false;
}

/* Reads .eh_frame_hdr up to its index. Fails if it does not lead to .eh_frame. */
bool dwu_read_hdr(const struct dwu_section *section, struct dwu_hdr *hdr)
{
	u8 size = section->abi->word_size, pointer_encoding, count_encoding;
	struct dwu_cursor *c = &hdr->index;

	*hdr = (struct dwu_hdr){};
	*c = dwu_cursor(section->data, section->size, section->big_endian);
	if (dwu_u8(c) != HDR_VERSION)
		return false;
	pointer_encoding = dwu_u8(c);
	count_encoding = dwu_u8(c);
	hdr->encoding = dwu_u8(c);
	if (dwu_read_pointer(section, c, pointer_encoding, size, 0,
			     &hdr->eh_frame))
		return false;
	if (count_encoding == DWU_PE_OMIT)
		hdr->encoding = DWU_PE_OMIT;
	if (hdr->encoding != DWU_PE_OMIT)
		hdr->bad_count = dwu_read_pointer(section, c, count_encoding,
						  size, 0, &hdr->count);
	return true;
}

/* Passes over a CIE or an FDE. Returns its length, which is 0 for a terminator. */
u64 dwu_skip_record(struct dwu_cursor *c)
{
	u64 length = dwu_unsigned(c, 4);

	dwu_skip(c, length == U32_MAX ? dwu_unsigned(c, 8) : length);
	return length;
}
