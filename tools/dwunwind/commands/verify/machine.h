/* SPDX-License-Identifier: GPL-2.0 */
/* What following a program takes from the architecture. */
#ifndef TOOL_VERIFY_MACHINE_H
#define TOOL_VERIFY_MACHINE_H

#include "process/walk.h"

enum effect {
	EFFECT_NONE,
	EFFECT_CALL,
	EFFECT_RETURN,
	EFFECT_JUMP, /* through a register or memory */
	EFFECT_LOAD_SP,
	EFFECT_SIGRETURN,
	EFFECT_REMAP, /* a system call that can change the mapped code */
};

extern const char *const machine_reg_names[];

/* Fails with ENOEXEC for a task of another ABI. */
bool machine_get_state(pid_t tid, struct state *state);

/* What the next instruction will do */
enum effect machine_decode(struct space *space, const struct state *state);

/* At a function's first instruction: the state that it is to return to. */
bool machine_get_caller(struct space *space, const struct state *state,
			struct state *caller);

/* At a signal handler's first instruction: the state that was interrupted. */
bool machine_get_interrupted(struct space *space, const struct state *state,
			     struct state *interrupted);

/* Whether a function that returns with SP at @cfa is on its own frame. */
bool machine_owns_frame(const struct state *state, unsigned long cfa);

#endif /* TOOL_VERIFY_MACHINE_H */
