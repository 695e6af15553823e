// SPDX-License-Identifier: GPL-2.0
#include "output.h"

#include <search.h>

#define UNKNOWN "[unknown]"

/* An inlined frame of the input gives way to those that we have found. */
static bool is_replaced(const struct sample *sample, const struct frame *frame)
{
	const struct frame *end = sample->frames + sample->nr_frames;
	const struct frame *outer = frame;

	while (outer->inlined && outer + 1 < end &&
	       outer[1].address == frame->address)
		outer++;
	return outer != frame && outer->source && outer->source->lines->file;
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
	/* bpftrace's "@[" and "]: COUNT" */
	bool map = sample->header && *sample->header == '@' && !sample->event &&
		   strchr(sample->header, '[');

	if (sample->header)
		print_line("%s", sample->header);
	for_each_frame(frame, sample) {
		if (frame->source)
			put_resolved(frame);
		else if (!is_replaced(sample, frame))
			put_unresolved(frame);
	}
	if (map)
		printf("]: %llu\n", sample->weight);
	if (sample->header)
		putchar('\n');
}

struct stack {
	char *event;
	char *text;
	u64 count;
};

static void *stacks;
static bool several_events;

static int by_text(const void *left, const void *right)
{
	const struct stack *a = left, *b = right;

	return strcmp(a->event, b->event) ?: strcmp(a->text, b->text);
}

/* Frames are joined by ';', which a name therefore cannot have. */
static void fold_name(FILE *out, const char *name)
{
	for (size_t length; *name; name += length) {
		length = strcspn(name, ";");
		fwrite(name, 1, length, out);
		if (name[length]) {
			fputc(':', out);
			length++;
		}
	}
}

static void fold_function(FILE *out, const struct frame *frame,
			  const char *function)
{
	const char *object = frame->object ?: UNKNOWN;
	bool brackets = !function && *object != '[';

	fputs(brackets ? ";[" : ";", out);
	fold_name(out, function ?: basename(object));
	if (brackets)
		fputc(']', out);
}

static void fold_frame(FILE *out, const struct frame *frame, bool lines)
{
	const struct source *source = frame->source;

	if (!source) {
		fold_function(out, frame, frame->symbol);
		return;
	}
	for (size_t i = source->nr_lines; i--;) {
		const struct source_line *line = &source->lines[i];

		fold_function(out, frame, line->function);
		if (!lines || !line->file)
			continue;
		fputc(' ', out);
		fold_name(out, basename(line->file));
		fprintf(out, ":%d", line->line);
	}
}

void output_fold(const struct sample *sample, bool lines)
{
	struct stack key = { sample->event ?: "" }, **known, *stack;
	size_t size;
	FILE *out = must(open_memstream(&key.text, &size));

	if (sample->comm && *sample->comm != '@') {
		fputc(';', out);
		fold_name(out, sample->comm);
	}
	for (size_t i = sample->nr_frames; i--;)
		if (!is_replaced(sample, &sample->frames[i]))
			fold_frame(out, &sample->frames[i], lines);
	if (!ftell(out))
		fputs(";" UNKNOWN, out);
	fclose(out);

	known = tfind(&key, &stacks, by_text);
	if (known) {
		(*known)->count += sample->weight;
		free(key.text);
		return;
	}
	if (stacks && strcmp((*(struct stack **)stacks)->event, key.event))
		several_events = true;
	stack = xcalloc(1, sizeof(*stack));
	*stack = (struct stack){ xstrdup(key.event), key.text, sample->weight };
	must(tsearch(stack, &stacks, by_text));
}

static void put_stack(const void *node, VISIT visit, int depth)
{
	const struct stack *stack = *(const struct stack *const *)node;

	if (visit != postorder && visit != leaf)
		return;
	/* Counts of different events must not be added to each other. */
	if (several_events)
		print_line("%s%s %llu", *stack->event ? stack->event : UNKNOWN,
			   stack->text, stack->count);
	else
		print_line("%s %llu", stack->text + 1, stack->count);
}

void output_folded(void)
{
	twalk(stacks, put_stack);
}
