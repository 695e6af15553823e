/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Frames with no CFI on arm64 and RISC-V, in the kernel and in user code. On
 * both, a call leaves its return address in a link register (LR), and a frame
 * record is the caller's FP followed by that address.
 *
 * Each has an arch_insn.h with:
 *	DWU_LINK_LR, _FP, _SP	DWARF numbers, which are also the encodings
 *	DWU_LINK_INSN_ALIGN	the size of the shortest instruction
 *	DWU_LINK_RECORD		where the frame record is, from FP
 *	DWU_LINK_HAS_RECORDS	whether the ABI asks every caller for one
 */
#ifndef DWU_LINK_H
#define DWU_LINK_H

#include "arch_insn.h"
#include "core/walk/walk.h"

#define DWU_LINK_WORD 8

typedef bool (*dwu_read_t)(struct dwu_walk *w, unsigned long addr,
			   unsigned int size, unsigned long *value);

/* What a guess may see: wider, in the kernel, than what a rule may. */
struct dwu_view {
	dwu_read_t code;
	dwu_read_t stack;
	dwu_find_t find;
};

enum dwu_op {
	DWU_OP_OTHER, /* overwrites @regs */
	DWU_OP_ADD, /* @regs[0] = @base + @offset */
	DWU_OP_LOAD, /* @regs = the words at @base + @offset */
	DWU_OP_STORE, /* the reverse */
	DWU_OP_BRANCH, /* may jump by @offset */
	DWU_OP_JUMP, /* does so */
	DWU_OP_CALL,
	DWU_OP_RETURN, /* to @base */
	DWU_OP_TAIL_CALL, /* an indirect jump that leaves the function */
	DWU_OP_STOP, /* leads nobody knows where */
};

/* As much as a walk cares about. Last of all, @adjust is added to @base. */
struct dwu_insn {
	u8 op;
	u8 size;
	u8 regs[2];
	u8 base;
	s32 offset;
	s32 adjust;
};

#define DWU_INSN_INIT                                                   \
	{                                                               \
		.regs = { DWU_NO_REG, DWU_NO_REG }, .base = DWU_NO_REG, \
		.size = 4                                               \
	}

/* Does the code at @pc return from a signal handler? */
bool dwu_arch_is_sigreturn(struct dwu_walk *w, unsigned long pc);
enum dwu_end dwu_arch_user_guess(struct dwu_walk *w, struct dwu_frame *caller,
				 struct dwu_regs *regs);
/* The architecture's. Returns false if the code cannot be read. */
bool dwu_arch_decode(struct dwu_walk *w, dwu_read_t read, unsigned long pc,
		     struct dwu_insn *insn);
/* The architecture's. @w's frame is a signal trampoline, or else false. */
bool dwu_arch_by_signal_frame(struct dwu_walk *w, struct dwu_frame *caller,
			      struct dwu_regs *regs);
/* The architecture's, unless DWU_LINK_HAS_RECORDS. */
bool dwu_arch_by_prologue(struct dwu_walk *w, const struct dwu_view *view,
			  struct dwu_frame *caller);

/* The ways to find the caller of @w's frame, from the surest on. */
bool dwu_by_epilogue(struct dwu_walk *w, const struct dwu_view *view,
		     struct dwu_frame *caller, struct dwu_regs *regs);
bool dwu_by_link_register(struct dwu_walk *w, const struct dwu_view *view,
			  struct dwu_frame *caller);
bool dwu_by_record(struct dwu_walk *w, const struct dwu_view *view,
		   struct dwu_frame *caller);

unsigned long dwu_trampoline_sp(struct dwu_walk *w,
				const struct dwu_view *view);
bool dwu_follows_call(struct dwu_walk *w, const struct dwu_view *view,
		      unsigned long pc);
const struct dwu_rule *dwu_check_return(struct dwu_walk *w,
					const struct dwu_view *view,
					struct dwu_frame *caller);
void dwu_refine_sp(struct dwu_walk *w, const struct dwu_rule *rule,
		   struct dwu_frame *caller);

/* Reading code shares the walk's limit with expressions, and leaves them some. */
static inline bool dwu_may_decode(struct dwu_walk *w)
{
	if (w->nr_expr_steps >= DWU_MAX_EXPR_STEPS / 4 * 3)
		return false;
	w->nr_expr_steps++;
	return true;
}

#endif /* DWU_LINK_H */
