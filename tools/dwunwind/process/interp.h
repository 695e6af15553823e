/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of an interpreted program in a live thread. */
#ifndef TOOL_PROCESS_INTERP_H
#define TOOL_PROCESS_INTERP_H

#include <dwunwind_stack.h>

#include "core/interp/interp.h"
#include "space.h"

/* It follows the native frame at index @native. @line is 0 if there is none. */
struct interp_frame {
	size_t native;
	const char *name;
	const char *path;
	u32 line;
};

/*
 * The strings are from intern(). @refusal is set if the interpreter  is not supported.
 * @request has the module record these frames while their thread runs.
 */
struct interp_stack {
	const char *language;
	const char *refusal;
	struct interp_frame *frames;
	size_t nr_frames;
	struct dwunwind_interp request;
};

bool image_find_interp(struct image *image, struct dwu_interp *interp);

/* The line to print for an interpreter with no layout, from intern() */
const char *interp_refusal(const struct dwu_interp *interp);

/* UTF-8 for @size bytes of characters that are each @width bytes. The caller frees it. */
char *interp_text(const void *chars, size_t size, unsigned int width);

/**
 * struct interp_thread - what is known of a thread
 * @space: its process
 * @pointer: its register for local storage
 * @native: its native frames
 * @nr_native: their number
 * @is_complete: the last of them is the outermost
 * @words: if it was running, what the module has recorded
 * @nr_words: their number
 */
struct interp_thread {
	struct space *space;
	unsigned long pointer;
	const struct dwu_frame *native;
	size_t nr_native;
	bool is_complete;
	const struct dwunwind_word *words;
	size_t nr_words;
};

void interp_read(struct interp_stack *stack,
		 const struct interp_thread *thread);
void interp_stack_deinit(struct interp_stack *stack);

#endif /* TOOL_PROCESS_INTERP_H */
