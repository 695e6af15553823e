// SPDX-License-Identifier: GPL-2.0
/*
 * pprof's format. Protocol buffers that follow each other read as one, so each
 * item goes out as a Profile of its own, and the whole is never in memory.
 */
#include <unistd.h>
#include <zlib.h>

#include "formats.h"
#include "pprof.pb-c.h"

struct text {
	const char *interned;
};

struct function {
	const char *name;
	const char *file;
};

struct writer {
	SET_OF(struct text) strings;
	SET_OF(struct function) functions;
	const struct profile *profile;
	gzFile out;
	u8 *buffer;
	size_t room;
};

static void put(struct writer *w, const Pprof__Profile *part)
{
	size_t size = pprof__profile__get_packed_size(part);

	if (size > w->room) {
		w->room = 2 * size;
		w->buffer = must(realloc(w->buffer, w->room));
	}
	gzwrite(w->out, w->buffer, pprof__profile__pack(part, w->buffer));
}

#define put_item(w, field, item)                             \
	do {                                                 \
		Pprof__Profile part_ = PPROF__PROFILE__INIT; \
		typeof(*part_.field) item_ = (item);         \
		part_.n_##field = 1;                         \
		part_.field = &item_;                        \
		put(w, &part_);                              \
	} while (0)

static u32 string(struct writer *w, const char *text)
{
	u32 end = w->strings.index.end, id;
	char *escaped;

	if (!text)
		return 0;
	id = set_get(&w->strings, interned, &(struct text){ text });
	if (id >= end) {
		escaped = escape_text(text);
		put_item(w, strings, escaped);
		free(escaped);
	}
	return id;
}

/* It has no system name, which pprof would demangle over this one. */
static u32 function(struct writer *w, const struct profile_line *line)
{
	const struct function key = { line->function, line->file };
	Pprof__Function item = PPROF__FUNCTION__INIT;
	u32 end = w->functions.index.end;

	item.id = set_get(&w->functions, file, &key);
	if (item.id >= end) {
		item.name = string(w, key.name);
		item.file = string(w, key.file);
		put_item(w, functions, &item);
	}
	return item.id;
}

static Pprof__ValueType value_type(struct writer *w, const char *type,
				   const char *unit)
{
	Pprof__ValueType item = PPROF__VALUE_TYPE__INIT;

	item.type = string(w, type);
	item.unit = string(w, unit);
	return item;
}

static void put_heading(struct writer *w)
{
	const struct profile *p = w->profile;
	Pprof__Profile part = PPROF__PROFILE__INIT;
	Pprof__ValueType type;

	put_item(w, strings, "");
	type = value_type(w, p->type, p->unit ?: "count");
	put_item(w, sample_types, &type);
	if (p->period) {
		type = value_type(w, "cpu", "nanoseconds");
		put_item(w, sample_types, &type);
	}
	part.period_type = &type;
	part.period = p->period ?: 1;
	part.time_nanos = p->start;
	part.duration_nanos = p->duration;
	put(w, &part);
}

/* It says that all is known, so that pprof opens no file that has the path now. */
static void put_mapping(struct writer *w, u32 id)
{
	const struct profile_object *object = &w->profile->objects.at[id];
	Pprof__Mapping item = PPROF__MAPPING__INIT;

	item.id = id;
	item.memory_limit = U64_MAX;
	item.file = string(w, object->name);
	item.build_id = string(w, object->build_id);
	item.has_functions = true;
	item.has_files = true;
	item.has_lines = true;
	item.has_inlined_frames = true;
	put_item(w, mappings, &item);
}

static void put_location(struct writer *w, u32 id)
{
	const struct profile *p = w->profile;
	const struct profile_location *location = &p->locations.at[id];
	Pprof__Line lines[MAX_SOURCE_LINES], *pointers[MAX_SOURCE_LINES];
	Pprof__Location item = PPROF__LOCATION__INIT;

	item.id = id;
	if (profile_kind(p, id) != CODE_LABEL)
		item.mapping = location->object;
	/* Only an address in a file gives no layout away to who reads this one. */
	if (profile_kind(p, id) == CODE_NATIVE)
		item.address = location->address;
	item.lines = pointers;
	for (u32 at = location->line; at; at = p->lines.at[at].caller) {
		Pprof__Line *line = &lines[item.n_lines];

		pprof__line__init(line);
		line->function = function(w, &p->lines.at[at]);
		line->line = p->lines.at[at].number;
		pointers[item.n_lines++] = line;
	}
	put_item(w, locations, &item);
}

static void put_sample(struct writer *w, u32 id, uint64_t *path)
{
	const struct profile *p = w->profile;
	u64 weight = p->nodes.at[id].weight;
	int64_t values[] = { weight, weight * p->period };
	Pprof__Sample item = PPROF__SAMPLE__INIT;

	for (; id; id = p->nodes.at[id].caller)
		if (p->locations.at[p->nodes.at[id].location].line)
			path[item.n_locations++] = p->nodes.at[id].location;
	item.locations = path;
	item.values = values;
	item.n_values = p->period ? 2 : 1;
	put_item(w, samples, &item);
}

/* pprof takes the first mapping for the program, so those go first. */
static bool is_program(const struct profile_object *object)
{
	return object->kind == CODE_NATIVE && object->name &&
	       *object->name == '/' && !strstr(object->name, ".so");
}

static bool write_pprof(struct profile *p, FILE *out)
{
	struct writer w = { .profile = p,
			    .out = must(gzdopen(dup(fileno(out)), "w1")) };
	uint64_t *path = xcalloc(p->nodes.index.end, sizeof(*path));

	put_heading(&w);
	for (int first = true; first >= 0; first--)
		set_for_each(id, &p->objects)
			if (p->objects.at[id].kind != CODE_LABEL &&
			    is_program(&p->objects.at[id]) == first)
				put_mapping(&w, id);
	set_for_each(id, &p->locations)
		if (p->locations.at[id].line)
			put_location(&w, id);
	set_for_each(id, &p->nodes)
		if (p->nodes.at[id].weight)
			put_sample(&w, id, path);
	free(path);
	free(w.buffer);
	set_clear(&w.strings);
	set_clear(&w.functions);
	return gzclose(w.out) == Z_OK;
}

const struct format pprof_format = { ".pb.gz", write_pprof, .has_lines = true };
