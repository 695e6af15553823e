/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a frame to its names, for every command.
 *
 * A return address may be on the next line, past an inlined function, or in
 * the next function, so it is looked up one byte back, inside the call. The
 * PC of a frame that was sampled or interrupted is @exact, and is looked up as
 * it is.
 */
#ifndef TOOL_NAMES_NAMES_H
#define TOOL_NAMES_NAMES_H

#include "file/source.h"
#include "process/perfmap.h"

#define KERNEL_OBJECT "[kernel.kallsyms]"

/**
 * struct name - what is known of a frame
 * @object: a kernel frame's module, in brackets, or KERNEL_OBJECT; else NULL
 * @source: its functions and lines; never NULL
 * @offset: from the start of the outermost of those functions, if it has a name
 * @interrupts: it is the frame of a signal, an interrupt or an exception, so
 *	the next frame outwards is exact
 */
struct name {
	const char *object;
	const struct source *source;
	u64 offset;
	bool interrupts;
};

struct name name_unknown(void);

/* @pc is as the linker gave it. */
struct name name_in_image(struct image *image, u64 pc, bool exact);
struct name name_in_perf_map(const struct perf_map *map, u64 address,
			     bool exact);

/* Only the function that has @pc, or NULL. This reads no DWARF, so it is quick. */
const char *name_of_function(const struct image *image, u64 pc);

/* In the running kernel: an address, or "symbol+offset/size [module]" */
struct name name_in_kernel(u64 address, bool exact);
struct name name_kernel_line(const char *line, bool exact);

/* &name.interrupts, by a symbol alone. That may be NULL. */
bool is_exception_entry(const char *symbol);
bool is_signal_trampoline(const char *symbol);

#endif /* TOOL_NAMES_NAMES_H */
