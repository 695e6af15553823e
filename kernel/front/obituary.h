/* SPDX-License-Identifier: GPL-2.0 */
/* What the log says of one thread that has died. */
#ifndef DWU_OBITUARY_H
#define DWU_OBITUARY_H

#include <linux/sched.h>
#include <linux/sizes.h>

#include "front/script.h"

#define DWU_OBITUARY_FRAMES 64

/**
 * struct dwu_obituary_frame - a native frame
 * @exact: its PC is not a return address
 * @has_file: @place is set
 * @name: the end of its file's path, or else what its code is
 * @place: where in that file it is
 */
struct dwu_obituary_frame {
	bool exact;
	bool has_file;
	char name[160];
	struct dwu_place place;
};

/**
 * struct dwu_obituary - all that it takes, so that a death allocates nothing
 * @signal: SIGKILL stands for the OOM killer
 * @pid: the process
 * @tid: the thread
 * @process_name: the main thread's name
 * @thread_name: its own
 * @err: why there is no stack, as from dwu_untracked_begin()
 * @end: how the walk has ended
 * @is_set_aside: the worker is to finish @walk
 * @lacks_frames: that includes further steps, and not only build IDs
 * @count: the native frames
 * @pcs: their PCs, which are never printed
 * @sps: their SPs, likewise
 * @frames: the rest
 * @script: the interpreted frames among them
 * @walk: see @is_set_aside
 * @text: room for a path or a line
 * @stack: room for the copy that @walk may need
 */
struct dwu_obituary {
	int signal;
	pid_t pid;
	pid_t tid;
	char process_name[TASK_COMM_LEN];
	char thread_name[TASK_COMM_LEN];
	int err;
	enum dwu_end end;
	bool is_set_aside;
	bool lacks_frames;
	unsigned int count;
	unsigned long pcs[DWU_OBITUARY_FRAMES];
	unsigned long sps[DWU_OBITUARY_FRAMES];
	struct dwu_obituary_frame frames[DWU_OBITUARY_FRAMES];
	struct dwu_script script;
	struct dwu_untracked walk;
	char text[PATH_MAX];
	unsigned long stack[SZ_128K / sizeof(long)];
};

void dwu_obituary_take(struct dwu_obituary *o, int signal);
void dwu_obituary_print(struct dwu_obituary *o);

#endif /* DWU_OBITUARY_H */
