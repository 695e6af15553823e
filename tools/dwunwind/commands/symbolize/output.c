// SPDX-License-Identifier: GPL-2.0
#include "output.h"

#include "locate.h"

#define UNKNOWN "[unknown]"

/* An inlined frame of the input gives way to those that we have found. */
static bool is_replaced(const struct sample *sample, const struct frame *frame)
{
	const struct frame *end = sample->frames + sample->nr_frames;
	const struct frame *outer = frame;

	while (outer->inlined && outer + 1 < end &&
	       outer[1].address == frame->address)
		outer++;
	return outer != frame && outer->source && outer->source->has_dwarf;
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
	const struct source *source = frame->source;
	u64 offset = frame->pc - source->start;

	for (size_t i = 0; i < source->nr_lines; i++) {
		const struct source_line *line = &source->lines[i];

		put_frame(frame, line->function, &offset,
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
		if (frame->source)
			put_resolved(frame);
		else if (!is_replaced(sample, frame))
			put_unresolved(frame);
	}
	if (sample->footer)
		print_line("%s", sample->footer);
	if (sample->header)
		putchar('\n');
}

struct stack {
	const u64 *count;
};

/* Each stack's count, by its text: the event, a NUL, and a ';' before each name */
static struct dict counts;
static struct stack *stacks;
static size_t nr_stacks;

/* The text being made */
static struct {
	char *bytes;
	size_t length;
	size_t capacity;
} text;

static char *append(const char *bytes, size_t length)
{
	if (text.length + length > text.capacity) {
		text.capacity = 2 * (text.length + length);
		text.bytes = must(realloc(text.bytes, text.capacity));
	}
	text.length += length;
	return memcpy(text.bytes + text.length - length, bytes, length);
}

/* Frames are joined by ';', which a name therefore cannot have. */
static void fold_name(const char *before, const char *name)
{
	size_t length = strlen(name);
	char *at;

	append(before, strlen(before));
	at = append(name, length);
	while ((at = memchr(at, ';', text.bytes + text.length - at)))
		*at = ':';
}

static void fold_function(const struct frame *frame, const char *function)
{
	const char *object = frame->object ?: UNKNOWN;
	bool brackets = !function && *object != '[';

	fold_name(brackets ? ";[" : ";", function ?: basename(object));
	if (brackets)
		append("]", 1);
}

static void fold_frame(const struct frame *frame, bool lines)
{
	const struct source *source = frame->source;
	char number[16];

	if (!source) {
		fold_function(frame, frame->symbol);
		return;
	}
	for (size_t i = source->nr_lines; i--;) {
		const struct source_line *line = &source->lines[i];

		fold_function(frame, line->function);
		if (!lines || !line->file)
			continue;
		fold_name(" ", basename(line->file));
		append(number, sprintf(number, ":%d", line->line));
	}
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

void output_fold(const struct sample *sample, bool lines)
{
	const char *event = sample->event ?: UNKNOWN;
	size_t first = innermost(sample);
	u64 *count;

	text.length = 0;
	append(event, strlen(event) + 1);
	if (sample->comm || !sample->nr_frames)
		fold_name(";", sample->comm ?: UNKNOWN);
	for (size_t i = sample->nr_frames; i--;) {
		size_t at = first + i;
		const struct frame *frame =
			&sample->frames[at < sample->nr_frames ?
						at :
						at - sample->nr_frames];

		if (!is_replaced(sample, frame))
			fold_frame(frame, lines);
	}

	count = dict_get(&counts, text.bytes, text.length, sizeof(*count));
	if (counts.count > nr_stacks)
		array_add(stacks, nr_stacks)->count = count;
	*count += sample->weight;
}

static const char *event_of(const struct stack *stack)
{
	return dict_key(stack->count);
}

static const char *names_of(const struct stack *stack)
{
	return strchr(event_of(stack), '\0') + 1;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(event_of(a), event_of(b)) ?:
		       strcmp(names_of(a), names_of(b));
}

void output_folded(void)
{
	bool several_events;

	array_sort(stacks, nr_stacks, by_text);
	/* Counts of different events must not be added to each other. */
	several_events = nr_stacks && strcmp(event_of(stacks),
					     event_of(&stacks[nr_stacks - 1]));
	for (struct stack *s = stacks; s && s < stacks + nr_stacks; s++) {
		if (several_events)
			put_text(stdout, event_of(s));
		put_text(stdout, names_of(s) + !several_events);
		printf(" %llu\n", *s->count);
	}
}
