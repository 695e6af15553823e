// SPDX-License-Identifier: GPL-2.0
#include "boxes.h"

/* @labels has the label of each line for each kind, once it is known. */
struct builder {
	struct boxes *boxes;
	const struct profile *profile;
	u32 (*labels)[NR_CODE_KINDS];
	bool folded;
};

static u32 make_label(const struct builder *b, const struct profile_line *line,
		      u32 kind)
{
	char *plain = b->profile->shows_lines && line->file ?
			      xasprintf("%s %s:%d", line->function,
					basename(line->file), line->number) :
			      NULL;
	char *text = escape_text(plain ?: line->function);
	struct label label = {};

	for (char *at = text; b->folded && (at = strchr(at, ';'));)
		*at = ':';
	if (!b->folded)
		label.kind = line->caller ? KIND_INLINED : kind;
	label.text = intern_taken(text);
	free(plain);
	return set_get(&b->boxes->labels, kind, &label);
}

/* Returns the box for the line @id, below those that it is inlined in. */
static u32 add_line(const struct builder *b, u32 caller, u32 id,
		    enum code_kind kind)
{
	const struct profile_line *line;
	struct box box = {};

	if (!id)
		return caller;
	line = &b->profile->lines.at[id];
	if (!b->labels[id][kind])
		b->labels[id][kind] = make_label(b, line, kind);
	box.caller = add_line(b, caller, line->caller, kind);
	box.label = b->labels[id][kind];
	return set_get(&b->boxes->all, label, &box);
}

static void merge_by_name(struct boxes *boxes, struct profile *p, bool folded)
{
	struct builder b = { boxes, p,
			     xcalloc(p->lines.index.end, sizeof(*b.labels)),
			     folded };

	set_freeze(&p->nodes);
	set_grow(&boxes->all.index, (void **)&boxes->all.at, 0,
		 sizeof(struct box));
	/* Once a node is done, its @caller holds its box. */
	set_for_each(id, &p->nodes) {
		struct profile_node *node = &p->nodes.at[id];

		node->caller = add_line(&b, p->nodes.at[node->caller].caller,
					p->locations.at[node->location].line,
					profile_kind(p, node->location));
		boxes->all.at[node->caller].self += node->weight;
	}
	set_clear(&p->nodes);
	set_freeze(&boxes->all);
	free(b.labels);
}

static bool has_weight(const struct boxes *boxes, u32 id)
{
	return boxes->total[id];
}

static u32 *list_sorted(const struct boxes *boxes,
			bool (*wanted)(const struct boxes *, u32),
			int (*order)(const void *, const void *, void *),
			size_t *count)
{
	u32 *ids = xcalloc(boxes->all.index.end, sizeof(*ids));

	*count = 0;
	set_for_each(id, &boxes->all)
		if (wanted(boxes, id))
			ids[(*count)++] = id;
	qsort_r(ids, *count, sizeof(*ids), order, (void *)boxes);
	return ids;
}

static int by_caller_and_name(const void *left, const void *right, void *ctx)
{
	const struct boxes *boxes = ctx;
	const struct box *a = &boxes->all.at[*(const u32 *)left];
	const struct box *b = &boxes->all.at[*(const u32 *)right];

	return compare(a->caller, b->caller) ?:
	       strcmp(boxes->labels.at[a->label].text, boxes->labels.at[b->label].text) ?:
	       compare(a->label, b->label);
}

void boxes_init(struct boxes *boxes, struct profile *profile, bool folded)
{
	u32 caller = U32_MAX, *ids;
	size_t count;
	u64 next = 0;

	*boxes = (struct boxes){};
	merge_by_name(boxes, profile, folded);
	boxes->total = xcalloc(boxes->all.index.end, sizeof(u64));
	for (u32 id = boxes->all.index.end; --id;) {
		boxes->total[id] += boxes->all.at[id].self;
		boxes->total[boxes->all.at[id].caller] += boxes->total[id];
	}
	ids = list_sorted(boxes, has_weight, by_caller_and_name, &count);
	boxes->start = xcalloc(boxes->all.index.end, sizeof(u64));
	for (size_t i = 0; i < count; i++) {
		if (boxes->all.at[ids[i]].caller != caller) {
			caller = boxes->all.at[ids[i]].caller;
			next = boxes->start[caller] +
			       (folded ? boxes->all.at[caller].self : 0);
		}
		boxes->start[ids[i]] = next;
		next += boxes->total[ids[i]];
	}
	free(ids);
}

void boxes_deinit(struct boxes *boxes)
{
	set_clear(&boxes->labels);
	set_clear(&boxes->all);
	free(boxes->total);
	free(boxes->start);
}

static int by_start(const void *left, const void *right, void *ctx)
{
	u32 a = *(const u32 *)left, b = *(const u32 *)right;
	const struct boxes *boxes = ctx;

	return compare(boxes->start[a], boxes->start[b]) ?: compare(a, b);
}

u32 *boxes_list(const struct boxes *boxes,
		bool (*wanted)(const struct boxes *boxes, u32 id),
		size_t *count)
{
	return list_sorted(boxes, wanted, by_start, count);
}
