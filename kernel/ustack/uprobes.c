// SPDX-License-Identifier: GPL-2.0
/*
 * A sample can interrupt the task as it frees what is read here. So the reads
 * cannot fault, and what they give counts only if it is in the task's code.
 */
#include "ustack/uprobes.h"

#include <linux/uaccess.h>
#include <linux/uprobes.h>

#define FETCH(to, from) (!copy_from_kernel_nofault(&(to), &(from), sizeof(to)))

/* Gets the address to which the function that returns to @frame should. */
static void undo_return(struct uprobe_task *utask, struct dwu_frame *frame)
{
	struct return_instance *ri;
	unsigned long entry_sp, ra;

	if (!FETCH(ri, utask->return_instances))
		return;

	for (int i = 0; ri && i <= MAX_URETPROBE_DEPTH; i++) {
		if (!FETCH(entry_sp, ri->stack) ||
		    !FETCH(ra, ri->orig_ret_vaddr) || !FETCH(ri, ri->next))
			return;
		/* A call pushes one word, or none. */
		if (frame->sp - entry_sp <= sizeof(long) && ra < TASK_SIZE) {
			frame->pc = ra;
			frame->exact = false;
			return;
		}
	}
}

/* The probed instruction is being stepped out of line. */
static bool undo_step(struct uprobe_task *utask, struct dwu_frame *frame)
{
	unsigned long copy, original;

	if (!frame->exact || !FETCH(copy, utask->xol_vaddr) ||
	    !FETCH(original, utask->vaddr) || original >= TASK_SIZE ||
	    frame->pc - copy >= UPROBE_XOL_SLOT_BYTES)
		return false;
	frame->pc += original - copy;
	return true;
}

void __dwu_uprobes_undo(const struct dwu_snapshot *snapshot,
			struct dwu_frame *frame)
{
	const struct dwu_mapping *area =
		dwu_snapshot_find(snapshot, frame->pc, frame->pc + 1);

	if (!area || area->file != &dwu_file_uprobes ||
	    undo_step(current->utask, frame))
		return;
	/* The trampoline comes first in the area. */
	if (frame->pc - area->start <= UPROBE_SWBP_INSN_SIZE)
		undo_return(current->utask, frame);
}
