// SPDX-License-Identifier: GPL-2.0
#include "frames.h"

#include "commands/symbolize/frames.h"
#include "commands/symbolize/object.h"

/* What is known of a frame. A kernel frame has no @address. */
struct facts {
	const struct dwu_frame *user;
	const char *object;
	const u64 *file_offset;
	const char *symbol;
	u64 symbol_offset;
	const struct source *source;
};

static void add_number_if(json_object *parent, const char *key, bool known,
			  u64 number)
{
	if (known)
		json_add_number(parent, key, number);
	else
		json_add(parent, key, NULL);
}

static void add_flag(json_object *parent, const char *key, bool flag)
{
	json_add(parent, key, must(json_object_new_boolean(flag)));
}

static void add_entry(json_object *frames, const struct facts *facts,
		      const struct source_line *line, bool inlined)
{
	const char *function = line->function ?: inlined ? NULL : facts->symbol;
	json_object *entry = json_add_object(frames, NULL);
	const struct dwu_frame *user = facts->user;
	char address[32];

	snprintf(address, sizeof(address), "0x%lx", user ? user->pc : 0);
	add_flag(entry, "kernel", !user);
	json_add_text(entry, "address", user ? address : NULL);
	json_add_text(entry, "object", facts->object);
	add_number_if(entry, "object_offset", facts->file_offset,
		      facts->file_offset ? *facts->file_offset : 0);
	json_add_text(entry, "function", function);
	add_number_if(entry, "offset", function && !inlined,
		      facts->symbol_offset);
	json_add_text(entry, "file", line->file);
	add_number_if(entry, "line", line->file, line->line);
	add_flag(entry, "inlined", inlined);
	add_flag(entry, "fallback", user && user->source > DWU_FROM_DWARF);
}

static void add(json_object *frames, const struct facts *facts)
{
	const struct source *source = facts->source;

	if (!source)
		add_entry(frames, facts, &(struct source_line){}, false);
	for (size_t i = 0; source && i < source->nr_lines; i++)
		add_entry(frames, facts, &source->lines[i],
			  i + 1 < source->nr_lines);
}

void frames_add_user(json_object *frames, struct space *space,
		     struct perf_map *map, const struct dwu_frame *frame)
{
	const struct jit_symbol *jit;
	struct facts facts = { frame };
	struct image *image = NULL;
	struct site site;
	u64 pc;

	if (space_site(space, dwu_frame_site(frame), &site)) {
		facts.object = site.file->name;
		image = site.file->image;
	}
	if (image && image_address(image, site.offset, &pc)) {
		pc += !frame->exact;
		site.offset += !frame->exact;
		facts.file_offset = &site.offset;
		/* No call leads to a signal trampoline. */
		facts.source =
			source_at(image, pc - !(frame->exact ||
						image_is_sigreturn(image, pc)));
		facts.symbol_offset = pc - facts.source->start;
	}
	jit = image ? NULL : perf_map_find(map, dwu_frame_site(frame));
	if (jit) {
		facts.symbol = jit->name;
		facts.symbol_offset = frame->pc - jit->start;
	}
	add(frames, &facts);
}

void frames_add_kernel(json_object *frames, const char *lines)
{
	char *copy = xstrdup(lines), *rest = copy, *line;
	struct sample sample = {};
	bool has_files = false;

	while ((line = strsep(&rest, "\n")) && *line) {
		const struct frame *parsed = *line == '?' ? NULL :
							    frame_parse(line);

		*array_add(sample.frames, sample.nr_frames) =
			parsed ? *parsed : (struct frame){};
	}
	for_each_frame(frame, &sample) {
		struct object *object =
			object_get(frame->object ?: KERNEL_OBJECT);

		frame->object = object->name;
		has_files |= !!object_image(object);
	}
	/* With no file, this would only read all of kallsyms, for nothing new. */
	if (has_files)
		resolve_sample(&sample, true);
	for_each_frame(frame, &sample)
		add(frames, &(struct facts){ .object = frame->object,
					     .symbol = frame->symbol,
					     .symbol_offset = frame->offset,
					     .source = frame->source });
	free(sample.frames);
	free(copy);
}
