// SPDX-License-Identifier: GPL-2.0
#include "frames.h"

#include "names/names.h"

/* What is known of a frame. A kernel frame has neither @user nor @language. */
struct facts {
	const struct dwu_frame *user;
	const char *language;
	const u64 *file_offset;
	struct name name;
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
	const char *function = line->function;
	json_object *entry = json_add_object(frames, NULL);
	const struct dwu_frame *user = facts->user;
	char address[32];

	snprintf(address, sizeof(address), "0x%lx", user ? user->pc : 0);
	add_flag(entry, "kernel", !user && !facts->language);
	json_add_text(entry, "language", facts->language);
	json_add_text(entry, "address", user ? address : NULL);
	json_add_text(entry, "object", facts->name.object);
	add_number_if(entry, "object_offset", facts->file_offset,
		      facts->file_offset ? *facts->file_offset : 0);
	json_add_text(entry, "function", function);
	add_number_if(entry, "offset", function && !inlined && !facts->language,
		      facts->name.offset);
	json_add_text(entry, "file", line->file);
	add_number_if(entry, "line", line->file, line->line);
	add_flag(entry, "inlined", inlined);
	add_flag(entry, "fallback", user && user->source > DWU_FROM_DWARF);
}

static void add(json_object *frames, const struct facts *facts)
{
	const struct source *source = facts->name.source;

	for (size_t i = 0; i < source->nr_lines; i++)
		add_entry(frames, facts, &source->lines[i],
			  i + 1 < source->nr_lines);
}

void frames_add_user(json_object *frames, struct space *space,
		     struct perf_map *map, const struct dwu_frame *frame)
{
	struct facts facts = { frame };
	struct site site = {};
	struct image *image = space_site(space, dwu_frame_site(frame), &site) ?
				      site.file->image :
				      NULL;
	u64 pc;

	site.offset += !frame->exact;
	if (image && image_address(image, site.offset, &pc)) {
		facts.file_offset = &site.offset;
		facts.name = name_in_image(image, pc, frame->exact);
	} else {
		facts.name = name_in_perf_map(map, frame->pc, frame->exact);
	}
	facts.name.object = site.file ? site.file->name : NULL;
	add(frames, &facts);
}

void frames_add_interp(json_object *frames, const char *language,
		       const struct interp_frame *frame)
{
	add_entry(frames, &(struct facts){ .language = language },
		  &(struct source_line){ frame->name, frame->path,
					 frame->line },
		  false);
}

void frames_add_kernel(json_object *frames, const char *lines)
{
	char *copy = xstrdup(lines), *rest = copy, *line;
	struct facts facts = {};

	while ((line = strsep(&rest, "\n")) && *line) {
		facts.name = name_kernel_line(line, facts.name.interrupts);
		add(frames, &facts);
	}
	free(copy);
}
