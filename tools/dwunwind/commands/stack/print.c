// SPDX-License-Identifier: GPL-2.0
/* The strings here have all been through escape_text(). */
#include "print.h"

#include "look.h"
#include "machine/device.h"

#define WIDTH 79

static bool is_set(json_object *object, const char *key)
{
	return json_object_get_boolean(json_object_object_get(object, key));
}

static const char *state_name(char state)
{
	static const char *const names[] = {
		"R (running)",
		"S (sleeping)",
		"D (blocked)",
		"T (stopped)",
		"t (stopped by a tracer)",
		"Z (zombie)",
		"X (dead)",
		"P (parked)",
		"I (idle)",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (*names[i] == state)
			return names[i];
	return "unknown";
}

/* Is @thread the one after @before in a pool of threads with one name? */
static bool continues(json_object *before, json_object *thread)
{
	return thread &&
	       status_number(thread, "tid") ==
		       status_number(before, "tid") + 1 &&
	       !strcmp(status_text(thread, "name"),
		       status_text(before, "name"));
}

static void print_threads(json_object *threads, char state)
{
	size_t count = json_object_array_length(threads);
	int column = printf("\n  %zu thread%s in state %s:", count,
			    plural(count), state_name(state));

	for (size_t i = 0; i < count;) {
		json_object *first = json_object_array_get_idx(threads, i++);
		const char *name = status_text(first, "name");
		json_object *last = first;

		while (continues(last, json_object_array_get_idx(threads, i)))
			last = json_object_array_get_idx(threads, i++);
		if (column + strlen(name) + sizeof(" 4194304 (),") > WIDTH)
			column = printf("\n     ");
		column += printf(" %llu", status_number(first, "tid"));
		if (last != first)
			column += printf("-%llu", status_number(last, "tid"));
		column += printf(" (%s)%s", name, i < count ? "," : "");
	}
	putchar('\n');
}

static void print_frame(json_object *frame)
{
	const char *function = status_text(frame, "function");
	const char *object = status_text(frame, "object");

	fputs("    ", stdout);
	if (is_set(frame, "inlined"))
		printf("%s (inlined)", function ?: "?");
	else if (status_text(frame, "language"))
		printf("[%s] %s", status_text(frame, "language"), function);
	else if (function)
		printf("%s+0x%llx", function, status_number(frame, "offset"));
	else if (json_object_object_get(frame, "object_offset"))
		printf("+0x%llx", status_number(frame, "object_offset"));
	else
		fputs(status_text(frame, "address") ?: "?", stdout);

	if (status_text(frame, "file"))
		printf(" at %s:%llu", status_text(frame, "file"),
		       status_number(frame, "line"));
	if (object && !is_set(frame, "inlined"))
		printf(" in %s", object);
	putchar('\n');
}

static void print_end(const char *end, const char *reason)
{
	if (!strcmp(end, END_RUNNING))
		puts("    -- it went on and off its CPU at each look; try again");
	else if (!strcmp(end, END_EXITED))
		puts("    -- it has exited");
	else if (!strcmp(end, END_UNREADABLE))
		printf("    -- cannot be read: %s\n", reason);
	else if (strcmp(end, "complete"))
		printf("    -- cut short: %s\n", end);
	else if (reason)
		printf("    -- names are missing: %s\n", reason);
}

static void print_stack(json_object *stack)
{
	json_object *frames = json_object_object_get(stack, "frames");
	size_t count = json_object_array_length(frames);

	print_threads(json_object_object_get(stack, "threads"),
		      *status_text(stack, "state"));
	for (size_t i = 0; i < count; i++) {
		json_object *frame = json_object_array_get_idx(frames, i);
		json_object *next = json_object_array_get_idx(frames, i + 1);

		print_frame(frame);
		if (is_set(frame, "kernel") && !is_set(next, "kernel") &&
		    !is_set(stack, "kernel_complete"))
			puts("    -- the kernel's frames are cut short");
	}
	print_end(status_text(stack, "end"), status_text(stack, "reason"));
}

void print_process(json_object *process)
{
	json_object *stacks = json_object_object_get(process, "stacks");
	const char *note = NULL;

	printf("Process %llu (%s)\n", status_number(process, "pid"),
	       status_text(process, "name"));
	for (size_t i = 0; i < json_object_array_length(stacks); i++) {
		json_object *stack = json_object_array_get_idx(stacks, i);

		print_stack(stack);
		note = note ?: status_text(stack, "note");
	}
	if (note)
		printf("\n  -- %s\n", note);
}
