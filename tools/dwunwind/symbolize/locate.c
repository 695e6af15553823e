// SPDX-License-Identifier: GPL-2.0
/*
 * By its version and options, perf prints a user frame's file offset or its
 * run-time address, and it does not say where anything was loaded. But a frame
 * with a symbol can be found by that, and so shows where its file was for the
 * frames that have none. A frame that contradicts its file is left alone.
 */
#include "locate.h"

#include "machine/kallsyms.h"
#include "machine/maps.h"
#include "match.h"

static enum {
	STYLE_UNKNOWN,
	STYLE_OFFSETS,
	STYLE_ADDRESSES
} style;
static bool kernel_had_names;

void locate_add_record(const char *text)
{
	const char *range = strstr(text, ": ["), *name = strstr(text, "]: ");
	u64 start, size, offset;

	if (!range || !name || strncmp(text, "PERF_RECORD_MMAP", 16) ||
	    sscanf(range, ": [%llx(%llx) @ %llx", &start, &size, &offset) != 3)
		return;
	name = strchr(name + strlen("]: "), ' ');
	if (name && name[1] == '/')
		object_place(object_get(name + 1),
			     (struct placement){ start, start + size,
						 start - offset, true });
}

void locate_add_process(pid_t pid)
{
	struct maps maps;

	if (!maps_read(&maps, pid))
		die("cannot read the mappings of process %d: %m", pid);
	for (struct mapping *m = maps.all; m < maps.all + maps.count; m++)
		if (*m->name)
			object_place(object_get(m->name),
				     (struct placement){ m->start, m->end,
							 m->start - m->offset,
							 true });
	maps_deinit(&maps);
}

bool frame_in_kernel(const struct frame *frame)
{
	enum object_kind kind =
		frame->object ? object_get(frame->object)->kind : OBJECT_USER;

	return (s64)frame->address < 0 || kind == OBJECT_KERNEL ||
	       kind == OBJECT_MODULE;
}

/* Remembers what a frame that has been found says about others. */
static void learn(struct object *object, const struct frame *frame)
{
	const struct image *image = object->image;
	struct placement placement = { U64_MAX, 0, frame->address - frame->pc };
	u64 pc;

	if (!frame->has_address || object->kind == OBJECT_MODULE)
		return;
	if (object->kind == OBJECT_USER) {
		bool offset = image_address(image, frame->address, &pc) &&
			      pc == frame->pc;

		style = offset ? STYLE_OFFSETS : STYLE_ADDRESSES;
		if (offset)
			return;
	}
	if (object_translate(object, frame->address, &pc) && pc == frame->pc)
		return;
	for (size_t i = 0; i < image->nr_sections; i++) {
		const struct code_section *s = &image->sections[i];
		u64 start = s->start + placement.bias;

		placement.start = min(placement.start, start);
		placement.end = max(placement.end, start + s->size);
	}
	object_place(object, placement);
}

static bool has_code(const struct image *image, u64 pc)
{
	return image_section(image, pc) || image_section(image, pc - 1);
}

static bool find_by_address(const struct object *object,
			    const struct frame *frame, u64 *pc)
{
	const struct image *image = object->image;
	bool offset, address;

	if (frame->has_file_offset && object->kind == OBJECT_USER)
		return image_address(image, frame->file_offset, pc);
	if (object_translate(object, frame->address, pc))
		return true;
	if (object->kind != OBJECT_USER)
		return false;

	offset = image_address(image, frame->address, pc);
	address = image->file.header.e_type == ET_EXEC &&
		  has_code(image, frame->address);
	/* In a large program, a number can be either. */
	if (offset && address && style == STYLE_UNKNOWN)
		return false;
	if (address && !(offset && style == STYLE_OFFSETS))
		*pc = frame->address;
	return offset || address;
}

static bool find_in(struct object *object, struct frame *frame)
{
	if (!object_image(object) ||
	    !(frame->symbol ? match_by_name(object, frame, &frame->pc) :
			      find_by_address(object, frame, &frame->pc)))
		return false;
	frame->image = object->image;
	learn(object, frame);
	if (!source_available(frame->image))
		object_note(object, NOTE_NO_DWARF);
	return true;
}

/* A bare address is as the linker gave it; in a module, it is in .text. */
static bool find_linked(struct object *object, struct frame *frame)
{
	struct frame text = { .symbol = ".text", .offset = frame->address };

	frame->pc = frame->address;
	if (object->kind == OBJECT_MODULE &&
	    !match_by_name(object, &text, &frame->pc))
		return false;
	if (!has_code(object->image, frame->pc))
		return false;
	frame->image = object->image;
	if (!source_available(frame->image))
		object_note(object, NOTE_NO_DWARF);
	return true;
}

/* For a frame that names no object. Returns one to look in, or NULL. */
static struct object *guess_object(struct frame *frame, bool recorded)
{
	struct object *object;

	object = frame->has_address ? object_placed_at(frame->address) : NULL;
	if (object)
		return object;
	for (size_t i = 0; (object = object_given(i)); i++)
		if (frame->symbol ? find_in(object, frame) :
				    !recorded && find_linked(object, frame))
			return object;
	if (!recorded && object_given(0)) {
		if (frame->symbol)
			complain(
				"%s+0x%llx is not at exactly one place in the files given",
				frame->symbol, frame->offset);
		else
			complain("0x%llx is not in the code of the files given",
				 frame->address);
		return NULL;
	}
	if (frame_in_kernel(frame) || !frame->has_address)
		return object_get(KERNEL_OBJECT);
	if (!recorded)
		complain(
			"0x%llx: which program is this in? Give --file or --pid",
			frame->address);
	return NULL;
}

static void set_object(struct frame *frame, const char *name)
{
	char *copy = xstrdup(name);

	free(frame->object);
	frame->object = copy;
}

/* What perf puts down to the kernel can be in a module. */
static struct object *ask_kallsyms(struct object *object, struct frame *frame)
{
	const struct kallsym *symbol;

	if (object->kind == OBJECT_USER || object->kind == OBJECT_ANONYMOUS ||
	    (!frame->symbol && kernel_had_names) || !object_kernel_is_running())
		return NULL;
	symbol = frame->has_address ? kallsyms_at(frame->address) :
				      kallsyms_named(frame->symbol);
	if (!symbol || (frame->symbol && strcmp(frame->symbol, symbol->name)))
		return NULL;
	if (!frame->symbol)
		frame->symbol = xstrdup(symbol->name);
	if (frame->has_address) {
		frame->offset = frame->address - symbol->start;
		frame->has_offset = true;
	}
	if (symbol->module)
		set_object(frame, symbol->module);
	return object_get(frame->object);
}

static void locate_frame(struct frame *frame, bool recorded)
{
	struct object *object, *better;

	object = frame->object ? object_get(frame->object) :
				 guess_object(frame, recorded);
	if (!object)
		return;
	if (!frame->object)
		set_object(frame, object->name);
	if (frame->image)
		return;
	if (object->kind == OBJECT_KERNEL && frame->symbol)
		kernel_had_names = true;
	/* Without an offset, a symbol says too little about a module's frame. */
	if (object->kind == OBJECT_MODULE && !frame->has_offset)
		ask_kallsyms(object, frame);
	if (find_in(object, frame))
		return;
	better = ask_kallsyms(object, frame);
	if (better && find_in(better, frame))
		return;

	object = better ?: object;
	if (!frame->symbol) {
		if (object->kind == OBJECT_USER ?
			    !!object->image :
			    object->kind != OBJECT_ANONYMOUS &&
				    !kernel_had_names)
			object_note(object, NOTE_NO_BASE);
	} else if (object->image && !strstr(frame->symbol, "@plt")) {
		object_note(object, source_available(object->image) ?
					    NOTE_NO_MATCH :
					    NOTE_NO_DWARF);
	}
}

void locate_sample(struct sample *sample)
{
	/* Those with a symbol go first, for what they say about the rest. */
	for_each_frame(frame, sample)
		if (frame->symbol && !frame->inlined)
			locate_frame(frame, sample->header);
	for_each_frame(frame, sample)
		if (!frame->symbol && !frame->inlined)
			locate_frame(frame, sample->header);
}
