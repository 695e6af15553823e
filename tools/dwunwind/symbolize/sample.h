/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stack on its way through: script.c reads it, locate.c finds its frames in
 * their files, resolve.c looks them up, and output.c writes it.
 */
#ifndef TOOL_SYMBOLIZE_SAMPLE_H
#define TOOL_SYMBOLIZE_SAMPLE_H

#include "source.h"

/**
 * struct frame - one line of a stack. The input may leave out any part.
 * @address: at run time or, from some versions of perf, in the file
 * @symbol: as printed
 * @offset: from @symbol
 * @size: @symbol's, or 0
 * @object: a path, or a name in brackets
 * @file_offset: in @object
 * @line: a file and line that the input gave
 * @has_address: @address was given
 * @has_offset: @offset was given
 * @has_file_offset: @file_offset was given
 * @inlined: the input marks it so
 * @image: the file with its code, once that is found
 * @pc: its address in @image
 * @source: what @image says of it
 */
struct frame {
	u64 address;
	char *symbol;
	u64 offset;
	u64 size;
	char *object;
	u64 file_offset;
	char *line;
	bool has_address;
	bool has_offset;
	bool has_file_offset;
	bool inlined;

	struct image *image;
	u64 pc;
	const struct source *source;
};

/* @frames begin with the innermost. The strings may be NULL. */
struct sample {
	char *header;
	char *comm;
	char *event;
	u64 weight;
	struct frame *frames;
	size_t nr_frames;
};

#define for_each_frame(frame, sample)                \
	for (struct frame *frame = (sample)->frames; \
	     frame && frame < (sample)->frames + (sample)->nr_frames; frame++)

/* With @returns, the innermost frame is a return address too. */
void resolve_sample(struct sample *sample, bool returns);

#endif /* TOOL_SYMBOLIZE_SAMPLE_H */
