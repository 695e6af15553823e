// SPDX-License-Identifier: GPL-2.0
/*
 * A sample can interrupt the task as it frees what is read here. So the reads
 * cannot fault, and what they give counts only if it is in the task's code.
 */
#include "ustack/uprobes.h"

#include <linux/uaccess.h>
#include <linux/uprobes.h>

#define FETCH(to, from) (!copy_from_kernel_nofault(&(to), &(from), sizeof(to)))

/*
 * Since Linux 6.11, x86-64's trampoline is: push rax; push rcx; push r11;
 * mov rax, NUMBER; syscall; pop r11; pop rcx; ret.
 */
#define AFTER_SYSCALL 13

/* The bytes that the trampoline has on the stack at @offset. */
static unsigned int pushed(unsigned long offset)
{
	static const u8 bytes[] = {
		[1] = 8,   [2] = 16, [4 ... AFTER_SYSCALL] = 24,
		[15] = 16, [16] = 8,
	};

	if (!IS_ENABLED(CONFIG_X86_64) || offset >= ARRAY_SIZE(bytes))
		return 0;
	return bytes[offset];
}

/* Moves @frame to where the probed function that returned with @sp should go. */
static bool undo_return(struct uprobe_task *utask, struct dwu_frame *frame,
			unsigned long sp)
{
	struct return_instance *ri;
	unsigned long entry_sp, ra;

	if (!FETCH(ri, utask->return_instances))
		return false;

	for (int i = 0; ri && i <= MAX_URETPROBE_DEPTH; i++) {
		if (!FETCH(entry_sp, ri->stack) ||
		    !FETCH(ra, ri->orig_ret_vaddr) || !FETCH(ri, ri->next))
			return false;
		/* A call pushes one word, or none. */
		if (sp - entry_sp <= sizeof(long) && ra < TASK_SIZE) {
			frame->pc = ra;
			frame->sp = sp;
			frame->exact = false;
			return true;
		}
	}
	return false;
}

/*
 * The trampoline is a breakpoint, or code that saves registers around a system
 * call. That call takes them off the stack while it runs, and in the end leaves
 * the real return address in the first one's place.
 */
static void undo_trampoline(struct dwu_walk *w, struct dwu_frame *frame,
			    unsigned long offset)
{
	unsigned long sp = frame->sp + pushed(offset), ra;

	if (undo_return(current->utask, frame, sp) ||
	    undo_return(current->utask, frame, frame->sp))
		return;
	if (offset >= AFTER_SYSCALL && sp != frame->sp &&
	    dwu_read_word(w, sp - sizeof(long), &ra)) {
		frame->pc = ra;
		frame->sp = sp;
		frame->exact = false;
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

void __dwu_uprobes_undo(struct dwu_walk *w, struct dwu_map *map,
			struct dwu_frame *frame)
{
	const struct dwu_mapping *area = dwu_map_find(map, frame->pc);

	if (!area || area->file != &dwu_file_uprobes ||
	    undo_step(current->utask, frame))
		return;
	/* The trampoline has the first slot of the area. */
	if (frame->pc - area->start <= UPROBE_XOL_SLOT_BYTES)
		undo_trampoline(w, frame, frame->pc - area->start);
}
