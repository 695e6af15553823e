// SPDX-License-Identifier: GPL-2.0
#include "support/encode.h"

#include <assert.h>

static u8 *extend(struct bytes *out, size_t size)
{
	if (out->size + size >= out->capacity) {
		out->capacity = out->capacity * 2 + size + 64;
		out->data = realloc(out->data, out->capacity);
		assert(out->data);
	}
	out->size += size;
	return out->data + out->size - size;
}

void put_data(struct bytes *out, const void *data, size_t size)
{
	if (size)
		memcpy(extend(out, size), data, size);
}

void put_fill(struct bytes *out, u8 byte, size_t count)
{
	memset(extend(out, count), byte, count);
}

void patch_number(struct bytes *out, size_t at, u64 value, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++, value >>= 8)
		out->data[at + (out->big_endian ? size - 1 - i : i)] = value;
}

void put_number(struct bytes *out, u64 value, unsigned int size)
{
	extend(out, size);
	patch_number(out, out->size - size, value, size);
}

void put_uleb(struct bytes *out, u64 value)
{
	for (; value > 0x7f; value >>= 7)
		put_number(out, value | 0x80, 1);
	put_number(out, value, 1);
}

void put_sleb(struct bytes *out, s64 value)
{
	for (; value < -64 || value > 63; value >>= 7)
		put_number(out, value | 0x80, 1);
	put_number(out, value & 0x7f, 1);
}

void bytes_deinit(struct bytes *out)
{
	free(out->data);
	*out = (struct bytes){};
}

static void put_pointer(struct cfi *cfi, u8 encoding, u64 value)
{
	static const u8 sizes[8] = {
		[DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8
	};
	struct bytes *out = &cfi->out;
	u64 here = cfi->section.addr + out->size;

	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		value -= here;
	else if ((encoding & 0x70) == DW_EH_PE_textrel)
		value -= cfi->section.text_base;
	else if ((encoding & 0x70) == DW_EH_PE_datarel)
		value -= cfi->section.data_base;
	else if ((encoding & 0x70) == DW_EH_PE_aligned)
		put_fill(out, 0, -here % cfi->cie.addr_size);

	if ((encoding & 0x0f) == DW_EH_PE_uleb128)
		put_uleb(out, value);
	else if ((encoding & 0x0f) == DW_EH_PE_sleb128)
		put_sleb(out, value);
	else
		put_number(out, value,
			   sizes[encoding & 7] ?: cfi->cie.addr_size);
}

/* Returns where the record's body begins, for end_record(). */
static size_t begin_record(struct cfi *cfi, bool is_cie)
{
	struct bytes *out = &cfi->out;
	bool dwarf64 = cfi->cie.dwarf64;
	size_t body;

	out->big_endian = cfi->section.big_endian;
	put_fill(out, 0xff, dwarf64 ? 12 : 4);
	body = out->size;
	if (cfi->section.debug_frame)
		put_number(out, is_cie ? U64_MAX : cfi->cie_offset,
			   dwarf64 ? 8 : 4);
	else
		put_number(out, is_cie ? 0 : body - cfi->cie_offset, 4);
	return body;
}

static void end_record(struct cfi *cfi, size_t body, struct ops program)
{
	unsigned int size = cfi->cie.dwarf64 ? 8 : 4;

	put_ops(&cfi->out, program);
	patch_number(&cfi->out, body - size, cfi->out.size - body, size);
}

static void put_augmentation(struct cfi *cfi)
{
	const struct cie_spec *cie = &cfi->cie;
	struct bytes *out = &cfi->out;
	size_t size_at = out->size;

	put_number(out, 0, 1);
	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'R')
			put_number(out, cie->encoding, 1);
		if (*letter == 'L')
			put_number(out, DW_EH_PE_udata4, 1);
		if (*letter == 'P')
			put_number(out, cie->personality_encoding, 1);
		if (*letter == 'P' &&
		    cie->personality_encoding != DW_EH_PE_omit)
			put_pointer(cfi, cie->personality_encoding, CODE);
	}
	patch_number(out, size_at, out->size - size_at - 1, 1);
}

size_t cfi_add_cie(struct cfi *cfi)
{
	const struct cie_spec *cie = &cfi->cie;
	struct bytes *out = &cfi->out;
	size_t body;

	cfi->cie_offset = out->size;
	body = begin_record(cfi, true);
	put_number(out, cie->version, 1);
	put_data(out, cie->augmentation, strlen(cie->augmentation) + 1);
	if (cie->version == 4)
		put_ops(out, OPS(cie->addr_size, cie->segment_size));
	put_uleb(out, cie->code_align);
	put_sleb(out, cie->data_align);
	if (cie->version == 1)
		put_number(out, cie->ra_column, 1);
	else
		put_uleb(out, cie->ra_column);
	if (cie->augmentation[0] == 'z')
		put_augmentation(cfi);
	end_record(cfi, body, cie->program);
	return cfi->cie_offset;
}

size_t cfi_add_fde(struct cfi *cfi, u64 start, u64 size, struct ops program)
{
	const char *letters = cfi->cie.augmentation;
	u8 encoding = strchr(letters, 'R') ? cfi->cie.encoding : 0;
	size_t offset = cfi->out.size, body = begin_record(cfi, false);

	put_pointer(cfi, encoding, start);
	put_pointer(cfi, encoding & 0x0f, size);
	/* The LSDA's bytes are no instructions, should they be taken for any. */
	if (strchr(letters, 'L'))
		put_ops(&cfi->out, OPS(BLOCK(0x3f, 0x3f, 0x3f, 0x3f)));
	else if (letters[0] == 'z')
		put_uleb(&cfi->out, 0);
	end_record(cfi, body, program);
	return offset;
}

void cfi_init(struct cfi *cfi, const struct dwu_abi *abi)
{
	static const u8 entry[] = { DW_CFA_def_cfa, RSP, 8, SAVED(RIP, 1) };

	*cfi = (struct cfi){
		.section = { .abi = abi, .addr = CFI_ADDR },
		.span = { CODE, CODE_SIZE, CODE },
		.cie = {
			.version = 1,
			.augmentation = "zR",
			.encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
			.addr_size = abi->word_size,
			.code_align = 1,
			.data_align = -8,
			.ra_column = RIP,
			.program = { entry, sizeof(entry) },
		},
	};
}

void cfi_deinit(struct cfi *cfi)
{
	bytes_deinit(&cfi->out);
}

struct dwu_job cfi_job(struct cfi *cfi)
{
	/* Leave no slack, so that ASan sees a read past the end. */
	cfi->out.capacity = cfi->out.size ?: 1;
	cfi->out.data = realloc(cfi->out.data, cfi->out.capacity);
	cfi->section.data = cfi->out.data;
	cfi->section.size = cfi->out.size;
	return (struct dwu_job){
		.section = cfi->section,
		.spans = &cfi->span,
		.nr_spans = 1,
	};
}
