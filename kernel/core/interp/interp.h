/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frames of an interpreted program, in their places among the native ones.
 *
 * One call of an interpreter's evaluator executes a run of one or more of its
 * frames. A walk first gets the native stack. The language's runtime then reads
 * its own chain of frames, and says which native frame each run belongs to.
 *
 * All that is read is untrusted, and may change meanwhile. A walk takes no lock
 * and allocates nothing, and what it cannot read it leaves out.
 */
#ifndef DWU_INTERP_H
#define DWU_INTERP_H

#include "core/source/image.h"

/* The steps of one search for a thread's state. */
#define DWU_MAX_INTERP_THREADS 2048

/* A longer string cannot be read. With its header, it is less than a page. */
#define DWU_MAX_STRING_BYTES 4000

/* The most bytes of a name and of a path that tell functions apart. */
#define DWU_NAME_BYTES 96
#define DWU_PATH_BYTES 152

/**
 * struct dwu_interp - an interpreter in a file; it never changes
 * @runtime: its language's reader
 * @layout: that reader's row of data; NULL for a version or build it does not know
 * @version: as 0xMMmm, or 0 if the file does not tell
 * @base: the file offset of its first code. Its addresses count from there.
 * @code_size: where its last code ends
 * @state: its global state
 * @evaluator: the evaluator's hot and cold code, where @runtime needs them
 * @offsets: for @runtime; what differs between builds of one version
 */
struct dwu_interp {
	const struct dwu_runtime *runtime;
	const void *layout;
	u32 version;
	u64 base;
	u64 code_size;
	u64 state;
	struct dwu_part evaluator[2];
	u32 offsets[3];
};

/* A string in the process: @size bytes, in characters of @width bytes. */
struct dwu_string {
	unsigned long addr;
	unsigned long size;
	unsigned int width;
};

struct dwu_function {
	struct dwu_string name;
	struct dwu_string path;
	u32 first_line;
};

/*
 * The addresses of a frame and its code, and a hash of its &struct dwu_function.
 * To shorten that, drop its high bits.
 */
struct dwu_interp_frame {
	unsigned long addr;
	unsigned long code;
	u64 hash;
};

/* The frames up to index @end are executed by the native frame at index @native. */
struct dwu_interp_run {
	u32 native;
	u32 end;
};

/* Where a thread's state was last time. It is checked before each use. */
struct dwu_thread_hint {
	unsigned long state;
	unsigned long list;
};

/**
 * struct dwu_interp_walk - a look at one thread; all lists start innermost
 * @interp: the interpreter, which has a layout
 * @base: the address at which its @base is mapped
 * @thread_pointer: the thread's register for its local storage
 * @hint: zeroed, or as this thread's last walk left it
 * @read: gets 1, 4 or 8 bytes, zero-extended, or fails
 * @ctx: for @read
 * @last: the highest address that an object can have
 * @mask: clears the bits that no such address has
 * @faulted: memory has been found absent; clear it before a walk
 * @pcs: the native frames
 * @sps: their stack pointers; NULL to find no runs, and go on until @read fails
 * @nr_native: their number
 * @is_complete: the last of them is the outermost
 * @frames: the result
 * @runs: likewise. A run may be empty.
 * @size: the room in each of the two
 * @nr_frames: how many @frames there are, which may be more than @runs cover
 * @nr_runs: how many @runs
 * @is_cut: the last run has more frames than there was room for
 */
struct dwu_interp_walk {
	const struct dwu_interp *interp;
	unsigned long base;
	unsigned long thread_pointer;
	struct dwu_thread_hint *hint;

	bool (*read)(void *ctx, unsigned long addr, unsigned int size,
		     unsigned long *value);
	void *ctx;
	unsigned long last;
	unsigned long mask;
	bool faulted;

	const unsigned long *pcs;
	const unsigned long *sps;
	u32 nr_native;
	bool is_complete;

	struct dwu_interp_frame *frames;
	struct dwu_interp_run *runs;
	u32 size;
	u32 nr_frames;
	u32 nr_runs;
	bool is_cut;
};

/**
 * struct dwu_runtime - the reader for one language
 * @name: for messages
 * @recognise: is its interpreter in this file? If so, it fills in all from
 *	@layout on, except @base and @code_size, with the file's own addresses.
 * @read_frames: fills in the walk's results
 * @hash: sets the hash of the first @count frames, with a secret @key. Returns
 *	how many it has done before one that cannot be read.
 * @describe: finds what a frame's function is called
 */
struct dwu_runtime {
	const char *name;
	bool (*recognise)(struct dwu_image *image, struct dwu_interp *interp);
	void (*read_frames)(struct dwu_interp_walk *iw);
	u32 (*hash)(struct dwu_interp_walk *iw, u32 count, u64 key);
	bool (*describe)(struct dwu_interp_walk *iw,
			 const struct dwu_interp_frame *frame,
			 struct dwu_function *function);
};

/* The part of a name that counts is its start. */
static __always_inline struct dwu_string dwu_name_part(struct dwu_string name)
{
	if (unlikely(name.size > DWU_NAME_BYTES))
		name.size = DWU_NAME_BYTES;
	return name;
}

/* The part of a path that counts is its end, from a word's boundary. */
static __always_inline struct dwu_string dwu_path_part(struct dwu_string path)
{
	if (unlikely(path.size > DWU_PATH_BYTES)) {
		unsigned long skip = (path.size - DWU_PATH_BYTES + 7) & ~7UL;

		path.addr += skip;
		path.size -= skip;
	}
	return path;
}

#endif /* DWU_INTERP_H */
