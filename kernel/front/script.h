/* SPDX-License-Identifier: GPL-2.0 */
/* The frames of an interpreted program, for a thread that is dying. */
#ifndef DWU_SCRIPT_H
#define DWU_SCRIPT_H

#include <linux/seq_file.h>

#include "core/interp/interp.h"
#include "ustack/untracked.h"

#define DWU_SCRIPT_FRAMES 64

/* @native is the index of its evaluator's frame. @name and @path are sizes only. */
struct dwu_script_frame {
	unsigned int native;
	u32 line;
	struct dwu_string name;
	struct dwu_string path;
	u64 name_text[DWU_NAME_BYTES / sizeof(u64)];
	u64 path_text[DWU_PATH_BYTES / sizeof(u64)];
};

/**
 * struct dwu_script - the innermost frames, and the space to find them in
 * @count: how many @frames has
 * @has_more: others are left out
 * @frames: the result
 * @interp: the interpreter, if there is one
 * @walk: the portable part
 * @found: for @walk
 * @runs: likewise
 */
struct dwu_script {
	unsigned int count;
	bool has_more;
	struct dwu_script_frame frames[DWU_SCRIPT_FRAMES];

	/* private: */
	struct dwu_interp interp;
	struct dwu_interp_walk walk;
	struct dwu_interp_frame found[DWU_SCRIPT_FRAMES];
	struct dwu_interp_run runs[DWU_SCRIPT_FRAMES];
};

void dwu_script_read(struct dwu_script *s, struct dwu_untracked *u,
		     const unsigned long *pcs, const unsigned long *sps,
		     unsigned int count);
void dwu_script_show(struct seq_file *out, const struct dwu_script *s,
		     const struct dwu_script_frame *frame);

#endif /* DWU_SCRIPT_H */
