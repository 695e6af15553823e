// SPDX-License-Identifier: GPL-2.0
#include "output.h"

#include "locate.h"
#include "object.h"
#include "output/evaluator.h"

#define UNKNOWN "[unknown]"

/* An inlined frame of the input gives way to those that we have found. */
static bool is_replaced(const struct sample *sample, const struct frame *frame)
{
	const struct frame *end = sample->frames + sample->nr_frames;
	const struct frame *outer = frame;

	while (outer->inlined && outer + 1 < end &&
	       outer[1].address == frame->address)
		outer++;
	return outer != frame && outer->name.source &&
	       outer->name.source->has_dwarf;
}

static void put_frame(const struct frame *frame, const char *function,
		      const u64 *offset, bool inlined)
{
	printf("\t%16llx ", frame->has_address || !frame->image ?
				    frame->address :
				    frame->pc);
	put_text(stdout, function ?: UNKNOWN);
	if (function && offset)
		printf("+0x%llx", *offset);
	fputs(" (", stdout);
	put_text(stdout, inlined ? "inlined" : frame->object ?: UNKNOWN);
	fputs(")\n", stdout);
}

static void put_resolved(const struct frame *frame)
{
	const struct source *source = frame->name.source;

	for (size_t i = 0; i < source->nr_lines; i++) {
		const struct source_line *line = &source->lines[i];

		put_frame(frame, line->function,
			  is_function_mark(frame->address) ?
				  NULL :
				  &frame->name.offset,
			  i + 1 < source->nr_lines);
		if (!line->file)
			continue;
		fputs("  ", stdout);
		put_text(stdout, line->file);
		printf(":%d\n", line->line);
	}
}

static void put_unresolved(const struct frame *frame)
{
	put_frame(frame, frame->symbol,
		  frame->has_offset ? &frame->offset : NULL, frame->inlined);
	if (frame->line)
		print_line("  %s", frame->line);
}

void output_script(const struct sample *sample)
{
	if (sample->header)
		print_line("%s", sample->header + strspn(sample->header, " "));
	for_each_frame(frame, sample) {
		if (frame->new_stack)
			puts(", ");
		if (frame->name.source)
			put_resolved(frame);
		else if (!is_replaced(sample, frame))
			put_unresolved(frame);
	}
	if (sample->footer)
		print_line("%s", sample->footer);
	if (sample->header)
		putchar('\n');
}

static enum code_kind kind_of(const struct frame *frame)
{
	if (is_function_mark(frame->address))
		return CODE_INTERPRETED;
	if (frame_in_kernel(frame))
		return CODE_KERNEL;
	if (frame->map ||
	    (frame->file && frame->file->kind == OBJECT_ANONYMOUS &&
	     !starts_with(frame->object, "[v")))
		return CODE_GENERATED;
	return CODE_NATIVE;
}

static u32 location_of(struct profile *p, const struct frame *frame)
{
	const struct source *source = frame->name.source ?:
					      source_of_name(frame->symbol);
	u32 object =
		profile_object(p, frame->object, frame->image, kind_of(frame));
	const void *key[] = { source, (void *)(uintptr_t)object };
	static struct dict known;
	u32 *location = dict_get(&known, key, sizeof(key), sizeof(*location)),
	    line;

	if (*location)
		return *location;
	if (frame->image && frame->image->file.build_id.size)
		p->objects.at[object].build_id =
			intern_text(frame->image->file.build_id.hex);
	line = profile_lines(p, object, source);
	*location = profile_location(p, object, source->address, line);
	p->locations.at[*location].line = line;
	return *location;
}

/* The key of a bpftrace map may have the user's stack before the kernel's. */
static size_t innermost(const struct sample *sample)
{
	for_each_frame(frame, sample)
		if (frame->new_stack && frame_in_kernel(frame) &&
		    !frame_in_kernel(sample->frames))
			return frame - sample->frames;
	return 0;
}

/* The locations of the events. Counts of different ones must not be added up. */
static u32 *events;
static size_t nr_events;

static u32 event_root(struct profile *p, const char *event)
{
	const char *name = event ?: intern_text(UNKNOWN);
	u32 object = profile_object(p, name, NULL, CODE_LABEL);
	u32 id = profile_location(p, object, 0, 0);

	if (!p->locations.at[id].line) {
		p->locations.at[id].line =
			profile_lines(p, object, source_of_name(name));
		*array_add(events, nr_events) = id;
	}
	return profile_node(p, 0, id);
}

void output_count(struct profile *p, const struct sample *sample)
{
	u32 node = event_root(p, sample->event);
	size_t first = innermost(sample);

	if (sample->comm || !sample->nr_frames)
		node = profile_node(
			p, node,
			profile_label(p, sample->comm ?: intern_text(UNKNOWN)));
	for (size_t i = sample->nr_frames; i--;) {
		const struct frame *frame =
			&sample->frames[(first + i) % sample->nr_frames];

		if (!is_replaced(sample, frame))
			node = profile_node(p, node, location_of(p, frame));
	}
	p->nodes.at[node].weight += sample->weight;
}

void output_finish(struct profile *p)
{
	profile_hide_evaluators(p);
	if (nr_events == 1)
		p->locations.at[*events].line = 0;
}
