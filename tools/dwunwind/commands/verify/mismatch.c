// SPDX-License-Identifier: GPL-2.0
#include "mismatch.h"

#include <search.h>

#include "machine.h"
#include "file/source.h"

static const char *const names[NR_MISMATCH_KINDS] = {
	[MISMATCH_WALK] = "unwinder-fault",
	[MISMATCH_CALLER] = "wrong-caller",
	[MISMATCH_NEEDED_REGISTER] = "wrong-register",
	[MISMATCH_REGISTER] = "wrong-register",
	[MISMATCH_OUTERMOST] = "hidden-caller",
	[MISMATCH_SWITCH] = "stack-switch",
	[MISMATCH_GUESS] = "wrong-guess",
	[MISMATCH_NO_CFI] = "no-cfi",
};

static void *tree;
static struct mismatch **all;
static size_t nr_all;

static int by_site(const void *left, const void *right)
{
	const struct site *a = &((const struct mismatch *)left)->site;
	const struct site *b = &((const struct mismatch *)right)->site;

	if (a->file == b->file)
		return compare(a->offset, b->offset);
	return strcmp(a->file->name, b->file->name) ?:
		       compare(a->file->inode, b->file->inode);
}

static int by_site_of(const void *left, const void *right)
{
	return by_site(*(void *const *)left, *(void *const *)right);
}

bool mismatch_known(const struct mismatch *mismatch)
{
	struct mismatch **known = tfind(mismatch, &tree, by_site);

	return known && (*known)->kind <= mismatch->kind;
}

void mismatch_add(const struct mismatch *mismatch)
{
	struct mismatch **known = tfind(mismatch, &tree, by_site), *copy;

	if (known) {
		if (mismatch->kind < (*known)->kind)
			**known = *mismatch;
		return;
	}
	copy = xcalloc(1, sizeof(*copy));
	*copy = *mismatch;
	must(tsearch(copy, &tree, by_site));
	*array_add(all, nr_all) = copy;
}

/* Looks up the byte that lies @back before @site. */
static const struct source *source_of(const struct site *site, int back)
{
	struct image *image = site->file ? site->file->image : NULL;
	u64 address;

	if (!image || !image_address(image, site->offset, &address))
		return NULL;
	return source_at(image, address - back);
}

static const char *function_of(const struct source *source)
{
	return source ? source_function(source) : NULL;
}

static char *name_site(const struct site *site, int back)
{
	const struct source *source = source_of(site, back);

	if (function_of(source))
		return xasprintf("%s+0x%llx", function_of(source),
				 source->address + back - source->start);
	return xasprintf("0x%llx",
			 source ? source->address + back : site->offset);
}

static char *name_answer(const struct mismatch *m)
{
	if (m->sp_error)
		return xasprintf("puts the CFA %ld bytes too %s",
				 labs(m->sp_error),
				 m->sp_error > 0 ? "high" : "low");
	if (m->end)
		return xasprintf("ends the walk (%s)", dwu_end_name(m->end));
	return xasprintf("gives the return address 0x%lx, not 0x%lx", m->found,
			 m->wanted);
}

static char *explain(const struct mismatch *m, const char *answer,
		     const char *caller)
{
	switch (m->kind) {
	case MISMATCH_WALK:
		return xasprintf(
			"the CFI is right, but a whole walk %s; please report this",
			answer);
	case MISMATCH_NEEDED_REGISTER:
	case MISMATCH_REGISTER:
		return xasprintf(
			"the CFI gives the caller's %s as 0x%lx, not 0x%lx%s",
			machine_reg_names[m->reg], m->found, m->wanted,
			m->kind == MISMATCH_REGISTER ?
				"" :
				", which loses a frame further up");
	case MISMATCH_OUTERMOST:
		return xasprintf(
			"the CFI says that there is no caller; it is %s",
			caller);
	case MISMATCH_SWITCH:
		return xasprintf("on the way to another context, the CFI %s",
				 answer);
	case MISMATCH_GUESS:
		return xasprintf(
			"without CFI, the unwinder %s; the caller is %s",
			answer, caller);
	default:
		return xasprintf("the CFI %s; the caller is %s", answer,
				 caller);
	}
}

static void print_finding(const struct site *site, enum mismatch_kind kind,
			  const char *text, struct totals *totals)
{
	const struct source *source = source_of(site, 0);
	bool error = kind < MISMATCH_REGISTER;
	char *place = name_site(site, 0), *line = NULL;

	if (source && source->lines->file)
		line = xasprintf(" (%s:%d)", source->lines->file,
				 source->lines->line);
	print_line("%s: %s: %s: %s: %s%s", site->file->name, place,
		   error ? "error" : "warning", names[kind], text, line ?: "");
	totals->errors += error;
	totals->warnings += !error;
	free(place);
	free(line);
}

static void print_wrong(const struct mismatch *m, struct totals *totals)
{
	char *answer = name_answer(m), *caller = name_site(&m->caller, 1);
	char *text = explain(m, answer, caller);

	print_finding(&m->site, m->kind, text, totals);
	free(answer);
	free(caller);
	free(text);
}

static bool in_one_function(const struct site *a, const struct site *b)
{
	const struct source *first = source_of(a, 0), *second = source_of(b, 0);

	return a->file == b->file &&
	       (first ? first->start : 0) == (second ? second->start : 0);
}

/* Code with no CFI gets one line for each function, or for all unnamed code. */
static void print_no_cfi(size_t first, size_t end, bool hidden,
			 struct totals *totals)
{
	size_t count = 0, right = 0;
	char *text;

	for (size_t i = first; i < end; i++) {
		count += all[i]->kind >= MISMATCH_GUESS;
		right += all[i]->kind == MISMATCH_NO_CFI;
	}
	if (!count || (hidden && right == count))
		return;
	while (all[first]->kind < MISMATCH_GUESS)
		first++;
	text = xasprintf(
		"%zu instruction%s ran with no CFI; the fallback found the caller at %zu",
		count, plural(count), right);
	print_finding(&all[first]->site, MISMATCH_NO_CFI, text, totals);
	free(text);
}

void mismatches_print(struct totals *totals, bool cfi_hidden)
{
	array_sort(all, nr_all, by_site_of);
	for (size_t i = 0, end = 0; i < nr_all; i++) {
		if (i == end) {
			while (end < nr_all &&
			       in_one_function(&all[i]->site, &all[end]->site))
				end++;
			print_no_cfi(i, end, cfi_hidden, totals);
		}
		if (all[i]->kind < MISMATCH_NO_GUESS)
			print_wrong(all[i], totals);
	}
}
