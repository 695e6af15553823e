/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of an interpreted program in a live thread. */
#ifndef TOOL_PROCESS_INTERP_H
#define TOOL_PROCESS_INTERP_H

#include "core/interp/interp.h"
#include "space.h"

/* It follows the native frame at index @native. @line is 0 if there is none. */
struct interp_frame {
	size_t native;
	const char *name;
	const char *path;
	u32 line;
};

/* The strings are from intern(). @refusal is set if the interpreter is not supported. */
struct interp_stack {
	const char *language;
	const char *refusal;
	struct interp_frame *frames;
	size_t nr_frames;
};

bool image_find_interp(struct image *image, struct dwu_interp *interp);

/* The line to print for an interpreter with no layout, from intern() */
const char *interp_refusal(const struct dwu_interp *interp);

/* UTF-8 for @size bytes of characters that are each @width bytes. The caller frees it. */
char *interp_text(const void *chars, size_t size, unsigned int width);

/* Takes a thread's native frames, of which the last is the outermost if @is_complete. */
void interp_read(struct interp_stack *stack, struct space *space,
		 unsigned long thread_pointer, const struct dwu_frame *native,
		 size_t count, bool is_complete);
void interp_stack_deinit(struct interp_stack *stack);

#endif /* TOOL_PROCESS_INTERP_H */
