// SPDX-License-Identifier: GPL-2.0
/* The resident code of a vmlinux or a module, and the symbols that locate it. */
#include "request.h"

#define ANCHOR_SIZE sizeof(((struct dwunwind_span *)NULL)->anchor)

static void add_span(struct request *request, const struct code *code, u64 size,
		     const struct symbol *anchor)
{
	struct dwunwind_span *span =
		array_add(request->spans, request->nr_spans);

	span->addr = code->addr;
	span->size = size;
	span->anchor_addr = anchor->addr;
	snprintf(span->anchor, sizeof(span->anchor), "%s", anchor->name);
}

static bool find_kernel_span(struct request *request, struct binary *b)
{
	struct symbol symbol, anchor = {};
	const struct code *code;
	u64 end = 0;

	/* Global symbols come last. */
	for (size_t i = b->symtab.count; i-- && !(anchor.name && end);) {
		if (!symtab_get(&b->symtab, i, &symbol) || !symbol.section)
			continue;
		if (!strcmp(symbol.name, DWUNWIND_KERNEL_ANCHOR))
			anchor = symbol;
		else if (!strcmp(symbol.name, "_etext"))
			end = symbol.addr;
	}
	code = anchor.name ? binary_code_at(b, anchor.addr) : NULL;
	if (!code)
		return elf_file_fail(
			&b->file,
			"a stripped vmlinux, with no symbol " DWUNWIND_KERNEL_ANCHOR
			"; use the one from the kernel's debug package");
	add_span(request, code,
		 end > anchor.addr ? min(end - code->addr, code->size) :
				     code->size,
		 &anchor);
	return true;
}

static int by_name(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return strcmp(a->name, b->name);
}

/* Global symbols outlast any stripping of the module that is running. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
	return !b->name ||
	       (compare(a->type != STT_FUNC, b->type != STT_FUNC) ?:
			compare(a->binding == STB_LOCAL, b->binding == STB_LOCAL) ?:
			compare(strlen(a->name), strlen(b->name))) < 0;
}

/* Returns the best anchor for each section of code; a NULL name if none. */
static struct symbol *choose_anchors(const struct binary *b)
{
	struct symbol *all = xcalloc(b->symtab.count, sizeof(*all));
	struct symbol *best = xcalloc(b->nr_code, sizeof(*best));
	size_t count = 0;

	for (size_t i = 0; i < b->symtab.count; i++)
		count += symtab_get(&b->symtab, i, &all[count]) &&
			 *all[count].name;
	array_sort(all, count, by_name);

	for (struct symbol *s = all; s < all + count; s++) {
		const struct code *code = binary_code_at(b, s->addr);

		if (!code || !symbol_names_code(&b->symtab, s) ||
		    !is_better(s, &best[code - b->code]) ||
		    strlen(s->name) >= ANCHOR_SIZE || strchr(s->name, ':') ||
		    (s > all && !by_name(s - 1, s)) ||
		    (s + 1 < all + count && !by_name(s, s + 1)))
			continue;
		best[code - b->code] = *s;
	}
	free(all);
	return best;
}

static bool is_resident(const struct code *code, bool keeps_exit)
{
	return code->name && !starts_with(code->name, ".init") &&
	       (keeps_exit || !starts_with(code->name, ".exit"));
}

bool request_find_spans(struct request *request, struct binary *b,
			bool keeps_exit)
{
	struct symbol *anchors;

	if (b->kind == BINARY_VMLINUX)
		return find_kernel_span(request, b);

	anchors = choose_anchors(b);
	for (size_t i = 0; i < b->nr_code; i++)
		if (anchors[i].name && is_resident(&b->code[i], keeps_exit))
			add_span(request, &b->code[i], b->code[i].size,
				 &anchors[i]);
	free(anchors);
	return true;
}
