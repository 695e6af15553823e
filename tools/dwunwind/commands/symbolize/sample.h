/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stack on its way through: script.c reads it, origin.c tells which file each
 * frame is in, locate.c finds it there, resolve.c looks it up, and output.c
 * writes it.
 */
#ifndef TOOL_SYMBOLIZE_SAMPLE_H
#define TOOL_SYMBOLIZE_SAMPLE_H

#include "names/functions.h"
#include "names/names.h"
#include "process/process.h"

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
 * @new_stack: it begins a further stack in the key of a bpftrace map
 * @named_by_kallsyms: the input did not give @symbol
 * @in_mapping: @address lies in a mapping of @object, at @mapped_offset
 * @mapped_offset: in @object
 * @file: what @object stood for in this process
 * @image: the file with its code, once that is found
 * @pc: its address in @image
 * @map: the perf map of its process, if it is in generated code at @pc
 * @name: what @image or @map says of it; its source is NULL if they say nothing
 *
 * The strings are NULL or from intern(), so equal ones have equal addresses.
 */
struct frame {
	u64 address;
	const char *symbol;
	u64 offset;
	u64 size;
	const char *object;
	u64 file_offset;
	const char *line;
	bool has_address;
	bool has_offset;
	bool has_file_offset;
	bool inlined;
	bool new_stack;

	bool named_by_kallsyms;
	bool in_mapping;
	u64 mapped_offset;
	struct object *file;
	struct image *image;
	u64 pc;
	const struct perf_map *map;
	struct name name;
};

/**
 * struct sample - one stack
 * @header: the line before it, or NULL
 * @text: its lines as they came, unless perf or bpftrace surely wrote them
 * @stray_line: the number of a line in it that is not understood, or 0
 * @footer: the line that ends a bpftrace map's entry, or NULL
 * @comm: the task's name, or NULL
 * @event: the event's name, or NULL
 * @pid: the process, or 0
 * @tid: the thread, or 0. A lone number in @header counts as this.
 * @process: a running process that the caller knows it to be from, or NULL
 * @weight: how many samples it stands for
 * @in_bytes: @weight counts bytes instead
 * @frames: the innermost first
 * @nr_frames: their number
 */
struct sample {
	char *header;
	const char *text;
	size_t stray_line;
	char *footer;
	const char *comm;
	const char *event;
	pid_t pid;
	pid_t tid;
	const struct process *process;
	u64 weight;
	bool in_bytes;
	struct frame *frames;
	size_t nr_frames;
};

#define for_each_frame(frame, sample)                \
	for (struct frame *frame = (sample)->frames; \
	     frame && frame < (sample)->frames + (sample)->nr_frames; frame++)

/* With @returns, the innermost frame is a return address too. */
void resolve_sample(struct sample *sample, bool returns);

#endif /* TOOL_SYMBOLIZE_SAMPLE_H */
