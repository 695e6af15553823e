// SPDX-License-Identifier: GPL-2.0
/* Code with no CFI. The padding between functions does not count as code. */
#include "findings.h"

/* Without the bytes to look at, a nameless gap below this is taken for padding. */
#define MAX_BLIND_PADDING 64

/* Zeros pad on every architecture. */
static const struct nops {
	const struct dwu_abi *abi;
	struct {
		u8 size;
		const char *bytes;
	} forms[12];
} all_nops[] = {
	{ &dwu_abi_x86,
	  { { 1, "\x90" },
	    { 1, "\xcc" },
	    { 2, "\x66\x90" },
	    { 3, "\x0f\x1f\x00" },
	    { 4, "\x0f\x1f\x40\x00" },
	    { 5, "\x0f\x1f\x44\x00\x00" },
	    { 7, "\x0f\x1f\x80\x00\x00\x00\x00" },
	    { 8, "\x0f\x1f\x84\x00\x00\x00\x00\x00" },
	    /* The prefixes that make the longer ones */
	    { 1, "\x66" },
	    { 1, "\x2e" } } },
	{ &dwu_abi_arm64,
	  { { 4, "\x1f\x20\x03\xd5" }, { 4, "\xd4\xd4\xd4\xd4" } } },
	{ &dwu_abi_riscv, { { 2, "\x01\x00" }, { 4, "\x13\x00\x00\x00" } } },
	{ &dwu_abi_sh, { { 1, "\x09" } } },
};

struct survey {
	struct report *report;
	const struct code *code;
	const struct nops *nops;
	struct finding *trampolines;
};

static size_t run_size(const u8 *bytes, u64 left)
{
	size_t size = 1;

	while (size + 8 <= left && !memcmp(bytes + size - 1, bytes + size, 8))
		size += 8;
	while (size < left && bytes[size] == *bytes)
		size++;
	return size;
}

static size_t nop_size(const struct nops *nops, const u8 *bytes, u64 left)
{
	for (size_t i = 0; nops->forms[i].size; i++) {
		const char *form = nops->forms[i].bytes;
		size_t size = nops->forms[i].size;

		if (*bytes != (u8)*form)
			continue;
		if (size == 1)
			return run_size(bytes, left);
		if (size <= left && !memcmp(bytes, form, size))
			return size;
	}
	return *bytes ? 0 : run_size(bytes, left);
}

static bool is_padding(const struct survey *s, u64 start, u64 end)
{
	const u8 *bytes = s->code->bytes + (start - s->code->addr);
	u64 left = end - start, size;

	/* Before a long run of nops, gas puts a jump over them. */
	if (s->nops->abi == &dwu_abi_x86 && left > 5) {
		size = bytes[0] == 0xeb && bytes[1] == left - 2	      ? 2 :
		       bytes[0] == 0xe9 && bytes[1] == (u8)(left - 5) ? 5 :
									0;
		bytes += size;
		left -= size;
	}
	for (; left && (size = nop_size(s->nops, bytes, left)); left -= size)
		bytes += size;
	return !left;
}

static void survey_piece(const struct survey *s, u64 start, u64 end,
			 const struct symbol *symbol)
{
	struct finding f = { FINDING_NO_CFI, start, end - start };
	bool named = symbol && (symbol->size || symbol->addr == start);

	/* This holds the type of the kernel function after it, and never runs. */
	if (symbol && starts_with(symbol->name, "__cfi_"))
		return;
	if (s->code->bytes ? is_padding(s, start, end) :
			     !named && f.size < MAX_BLIND_PADDING)
		return;
	s->report->uncovered_bytes += f.size;
	/* There are thousands of these, each a single jump. */
	if (symbol && starts_with(symbol->name, "__SCT__")) {
		s->trampolines->addr = s->trampolines->addr ?: start;
		s->trampolines->size += f.size;
	} else if (s->report->nr_fdes) {
		report_add(s->report, f, "no CFI for %llu byte%s of code",
			   f.size, plural(f.size));
	}
}

/* Divides a gap by function. Most gaps need no look at the symbols. */
static void survey_gap(const struct survey *s, u64 start, u64 end)
{
	const struct functions *functions;

	if (start >= end || (s->code->bytes && is_padding(s, start, end)))
		return;
	functions = binary_functions(s->report->binary);
	for (u64 next; start < end; start = next) {
		const struct symbol *symbol = functions_find(functions, start);
		size_t rank = functions_rank(functions, start);

		next = rank < functions->count ?
			       min(end, functions->items[rank].addr) :
			       end;
		if (symbol && symbol->size &&
		    symbol->size < next - symbol->addr)
			next = symbol->addr + symbol->size;
		survey_piece(s, start, next, symbol);
	}
}

/* Finds the first stretch of [*@start, @end) that @list covers. */
static u64 next_covered(const struct fde_list *list, size_t *cursor, u64 *start,
			u64 end)
{
	while (*cursor < list->count && list->items[*cursor].end <= *start)
		++*cursor;
	if (*cursor == list->count || list->items[*cursor].start >= end) {
		*start = end;
		return end;
	}
	*start = max(*start, list->items[*cursor].start);
	return min(end, list->items[*cursor].end);
}

/* Counts what @sound[@level] covers, and leaves its gaps to the next level. */
static u64 survey_range(const struct survey *s, const struct fde_list *sound,
			size_t level, u64 start, u64 end, u64 *by_debug_frame)
{
	const struct binary *b = s->report->binary;
	const struct fde_list *list = &sound[level];
	u64 covered = 0;
	size_t cursor;

	if (level == b->nr_cfi) {
		survey_gap(s, start, end);
		return 0;
	}
	cursor = array_rank(list->items, list->count, end, start);
	while (start < end) {
		u64 from = start, to = next_covered(list, &cursor, &from, end);

		if (start < from)
			covered += survey_range(s, sound, level + 1, start,
						from, by_debug_frame);
		covered += to - from;
		if (b->cfi[level].section.debug_frame)
			*by_debug_frame += to - from;
		start = to;
	}
	return covered;
}

/* The kernel copies these over other code, and never runs them in place. */
static bool is_template(const struct code *code)
{
	return code->name && !strcmp(code->name, ".altinstr_replacement");
}

void check_coverage(struct report *report, const struct fde_list *sound)
{
	const struct binary *b = report->binary;
	struct finding trampolines = { FINDING_NO_CFI };
	struct survey s = { report, NULL, all_nops, &trampolines };
	u64 by_debug_frame = 0;

	while (s.nops->abi != b->file.abi)
		s.nops++;
	for (size_t i = 0; i < b->nr_code; i++) {
		s.code = &b->code[i];
		if (!is_template(s.code))
			report->covered_bytes += survey_range(
				&s, sound, 0, s.code->addr,
				s.code->addr + s.code->size, &by_debug_frame);
	}

	if (!report->nr_fdes && report->uncovered_bytes)
		report_add(report,
			   (struct finding){ FINDING_NO_CFI, 0,
					     report->uncovered_bytes },
			   "the file has no CFI for any of its code");
	else if (trampolines.size)
		report_add(report, trampolines,
			   "no CFI for %llu bytes of static call trampolines",
			   trampolines.size);
	if (by_debug_frame && b->kind == BINARY_PROGRAM)
		report_add(
			report,
			(struct finding){ FINDING_DEBUG_FRAME_ONLY, 0,
					  by_debug_frame },
			"only .debug_frame describes %llu byte%s of code, and the module reads only a program's .eh_frame",
			by_debug_frame, plural(by_debug_frame));
}
