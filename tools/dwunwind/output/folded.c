// SPDX-License-Identifier: GPL-2.0
/* A line for each stack: its frames from the root on, joined by ';', and a count */
#include "boxes.h"
#include "formats.h"

static bool ends_stacks(const struct boxes *boxes, u32 id)
{
	return boxes->all.at[id].self;
}

static bool write_folded(struct profile *profile, FILE *out)
{
	struct boxes boxes;
	u32 *ids, *path;
	size_t count;

	boxes_init(&boxes, profile, true);
	ids = boxes_list(&boxes, ends_stacks, &count);
	path = xcalloc(boxes.all.index.end, sizeof(*path));
	for (size_t i = 0; i < count; i++) {
		size_t depth = 0;

		for (u32 id = ids[i]; id; id = boxes.all.at[id].caller)
			path[depth++] = boxes.all.at[id].label;
		while (depth--) {
			fputs_unlocked(boxes.labels.at[path[depth]].text, out);
			putc_unlocked(depth ? ';' : ' ', out);
		}
		fprintf(out, "%llu\n", boxes.all.at[ids[i]].self);
	}
	free(path);
	free(ids);
	boxes_deinit(&boxes);
	return true;
}

const struct format folded_format = { ".folded", write_folded };
