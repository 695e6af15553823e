// SPDX-License-Identifier: GPL-2.0
/*
 * By its version and options, perf prints a user frame's file offset or its
 * run-time address, and it does not say where anything was loaded. But a frame
 * with a symbol can be found by that, and so shows where its file was for the
 * frames that have none.
 *
 * A file that is not certain to be the one that ran gives no frame a name. It
 * only adds lines to the frames that perf has named, if they all agree with it.
 */
#include "locate.h"

#include "machine/kallsyms.h"
#include "match.h"
#include "origin.h"

static enum {
	STYLE_UNKNOWN,
	STYLE_OFFSETS,
	STYLE_ADDRESSES
} style;
static bool kernel_had_names;
static u64 sample_number;

bool frame_in_kernel(const struct frame *frame)
{
	enum object_kind kind = frame->file ? frame->file->kind : OBJECT_USER;

	if (is_function_mark(frame->address))
		return false;
	return (s64)frame->address < 0 || is_kernel_kind(kind);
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
	if (object_translate(object, frame, &pc) && pc == frame->pc)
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
	u64 linked = frame->address;

	if (frame->has_file_offset && object->kind == OBJECT_USER)
		return image_address(image, frame->file_offset, pc);
	if (object->kind != OBJECT_USER)
		return object_translate(object, frame, pc);

	offset = image_address(image, frame->address, pc);
	address = image->file.header.e_type == ET_EXEC ?
			  has_code(image, linked) :
			  object_translate(object, frame, &linked);
	/* In a large program, a number can be either. */
	if (offset && address && style == STYLE_UNKNOWN)
		return false;
	if (address && !(offset && style == STYLE_OFFSETS))
		*pc = linked;
	return offset || address;
}

static void set_image(struct object *object, struct frame *frame)
{
	frame->image = object->image;
	if (!source_available(frame->image) && object->kind != OBJECT_ANONYMOUS)
		object_note(object, NOTE_NO_DWARF);
	if (source_lacks_split_units(frame->image))
		object_note(object, NOTE_NO_SPLIT);
}

static bool find_in(struct object *object, struct frame *frame)
{
	if (!object_image(object) ||
	    !(frame->symbol ? match_by_name(object, frame, &frame->pc) == 1 :
			      find_by_address(object, frame, &frame->pc)))
		return false;
	set_image(object, frame);
	learn(object, frame);
	return true;
}

/* A bare address is as the linker gave it; in a module, it is in .text. */
static bool find_linked(struct object *object, struct frame *frame)
{
	struct frame text = { .symbol = ".text", .offset = frame->address };

	frame->pc = frame->address;
	if (object->kind == OBJECT_MODULE &&
	    match_by_name(object, &text, &frame->pc) != 1)
		return false;
	if (!has_code(object->image, frame->pc))
		return false;
	set_image(object, frame);
	return true;
}

/* For a frame that names no object. Returns one to look in, or NULL. */
static struct object *guess_object(struct frame *frame, bool recorded)
{
	struct object *object;
	u64 pc;

	for (size_t i = 0; (object = object_given(i)); i++)
		if (frame->symbol ? find_in(object, frame) :
		    recorded	  ? object_translate(object, frame, &pc) :
				    find_linked(object, frame))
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
	/* bpftrace prints the kernel's frames and a program's alike. */
	if (frame_in_kernel(frame) ||
	    (!frame->has_address &&
	     (!recorded || frame->size || kallsyms_named(frame->symbol))))
		return object_get(KERNEL_OBJECT);
	if (!recorded)
		complain(
			"0x%llx: which program is this in? Give --file or --pid",
			frame->address);
	return NULL;
}

static void set_object(struct frame *frame, struct object *object)
{
	frame->file = object;
	frame->object = object->name;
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
	if (!frame->symbol) {
		frame->symbol = intern_text(symbol->name);
		frame->named_by_kallsyms = true;
	}
	if (frame->has_address) {
		frame->offset = frame->address - symbol->start;
		frame->has_offset = true;
	}
	if (symbol->module)
		set_object(frame, object_get(symbol->module));
	return frame->file;
}

/* Certain, and not only on the word of the command line */
static bool is_proven(const struct object *object)
{
	return object->kind == OBJECT_USER && object->image &&
	       object != object_get(object->name);
}

/*
 * Whether a named frame shows that its file is not the one that ran. perf makes
 * up names for the PLT, and lets _init reach over it.
 */
static bool contradicts(struct object *object, const struct frame *frame)
{
	u64 pc;

	return object->image && !strstr(frame->symbol, "@plt") &&
	       strcmp(frame->symbol, "_init") &&
	       !starts_with(frame->symbol, PADDING_PREFIX) &&
	       !match_by_name(object, frame, &pc);
}

static void locate_frame(struct frame *frame, bool recorded)
{
	struct object *object, *better;

	object = frame->file ?: guess_object(frame, recorded);
	if (!object)
		return;
	set_object(frame, object);
	if (frame->image)
		return;
	if (object->kind == OBJECT_USER && !frame->symbol && !object->certain) {
		object_note(object, NOTE_UNCERTAIN);
		return;
	}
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
	/* perf, too, can take names from whatever has the path now. */
	if (is_proven(object) && frame->symbol && frame->has_address &&
	    find_by_address(object, frame, &frame->pc)) {
		set_image(object, frame);
		return;
	}
	if (!frame->symbol) {
		if (object->kind == OBJECT_USER ?
			    !!object->image :
			    object->kind != OBJECT_ANONYMOUS &&
				    !kernel_had_names)
			object_note(object, NOTE_NO_BASE);
	} else if (contradicts(object, frame)) {
		/* The other frames in this file then agree only by chance. */
		if (object->kind == OBJECT_USER && !is_proven(object))
			object->contradicted_in = sample_number;
		object_note(object, source_available(object->image) ?
					    NOTE_NO_MATCH :
					    NOTE_NO_DWARF);
	}
}

void locate_sample(struct sample *sample)
{
	sample_number++;
	origin_find(sample);
	/* Those with a symbol go first, for what they say about the rest. */
	for_each_frame(frame, sample)
		if (frame->symbol && !frame->inlined &&
		    !is_function_mark(frame->address))
			locate_frame(frame, sample->header);
	for_each_frame(frame, sample)
		if (!frame->symbol && frame->has_address && !frame->inlined &&
		    !frame->map && !is_function_mark(frame->address))
			locate_frame(frame, sample->header);
	for_each_frame(frame, sample)
		if (frame->file &&
		    frame->file->contradicted_in == sample_number)
			frame->image = NULL;
}
