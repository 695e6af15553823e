// SPDX-License-Identifier: GPL-2.0
/* CPython's three formats for the table from instructions to lines. */
#include "core/interp/python.h"
#include "core/interp/reading.h"

/* A dying thread reads these tables, and must not take long. */
#define MAX_TABLE_BYTES (256 << 10)
#define NO_LINE -128

/* The first byte of a location has this bit, a form, and a length less one. */
#define LOCATION_START 0x80
#define FORM_SAME_LINE 10 /* and the next two, for a line or two further */
#define FORM_NO_COLUMNS 13
#define FORM_NO_LINE 15
#define VARINT_MORE 0x40

/* Past its end, or once it cannot be read, @failed is set and all bytes are 0. */
struct table {
	struct dwu_pass *pass;
	unsigned long at;
	unsigned long end;
	bool failed;
};

static u8 next_byte(struct table *t)
{
	unsigned long byte;

	t->failed |= t->at == t->end || !dwu_field(t->pass, t->at++, 1, &byte);
	return t->failed ? 0 : byte;
}

static u32 next_signed_varint(struct table *t)
{
	u32 value = 0;
	u8 byte = VARINT_MORE;

	for (unsigned int shift = 0; byte & VARINT_MORE && shift < 32;
	     shift += 6) {
		byte = next_byte(t);
		value |= (u32)(byte & (VARINT_MORE - 1)) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* 3.9: steps from one line's first instruction to the next's. */
static u32 from_lnotab(struct table *t, u32 line, long offset)
{
	while (t->at < t->end && !t->failed) {
		offset -= next_byte(t);
		if (offset < 0)
			break;
		line += (s8)next_byte(t);
	}
	return line;
}

/* 3.10: the length and the line of each range. */
static u32 from_linetable(struct table *t, u32 line, long offset)
{
	s8 step = 0;

	while (offset >= 0 && !t->failed) {
		offset -= next_byte(t);
		step = next_byte(t);
		line += step == NO_LINE ? 0 : step;
	}
	return step == NO_LINE ? 0 : line;
}

/* From 3.11: likewise, with columns that we pass over. */
static u32 from_locations(struct table *t, u32 line, long offset)
{
	unsigned int form = 0;

	while (offset >= 0 && !t->failed) {
		u8 first = next_byte(t);

		if (!(first & LOCATION_START))
			continue;
		form = first >> 3 & 15;
		offset -= ((first & 7) + 1) * DWU_PY_INSTRUCTION_BYTES;
		if (form >= FORM_SAME_LINE && form < FORM_NO_COLUMNS)
			line += form - FORM_SAME_LINE;
		else if (form >= FORM_NO_COLUMNS && form != FORM_NO_LINE)
			line += next_signed_varint(t);
	}
	return form == FORM_NO_LINE ? 0 : line;
}

u32 dwu_python_line(struct dwu_interp_walk *iw,
		    const struct dwu_interp_frame *frame)
{
	const struct dwu_python_layout *l = iw->interp->layout;
	unsigned long code = frame->code, position, bytes, size, line;
	struct dwu_pass pass = dwu_pass(iw, false);
	struct table t = { &pass };

	if (!dwu_word(&pass, frame->addr + l->frame.position, &position) ||
	    !dwu_field(&pass, code + l->code.first_line, 4, &line) ||
	    !dwu_word(&pass, code + l->code.lines, &bytes) ||
	    !dwu_object(&pass, &bytes) ||
	    !dwu_word(&pass, bytes + DWU_PY_SIZE, &size) ||
	    size > MAX_TABLE_BYTES)
		return 0;
	t.at = bytes + DWU_PY_BYTES;
	t.end = t.at + size;

	if (l->lines == DWU_PY_LNOTAB)
		line = from_lnotab(&t, line, (s32)position);
	else if (l->lines == DWU_PY_LINETABLE)
		line = from_linetable(&t, line,
				      (long)(s32)position *
					      DWU_PY_INSTRUCTION_BYTES);
	else
		line = from_locations(&t, line,
				      position - code - l->code.instructions);
	return t.failed ? 0 : line;
}
