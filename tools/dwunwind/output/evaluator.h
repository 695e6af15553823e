/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a profile of an interpreted program read as that program does. */
#ifndef TOOL_OUTPUT_EVALUATOR_H
#define TOOL_OUTPUT_EVALUATOR_H

#include "profile.h"

/*
 * Leaves out each evaluator whose own frames are shown, and the functions that
 * only pass calls on. Call it when all names are known and all stacks counted.
 */
void profile_hide_evaluators(struct profile *p);

#endif /* TOOL_OUTPUT_EVALUATOR_H */
