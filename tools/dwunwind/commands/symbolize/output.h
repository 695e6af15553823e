/* SPDX-License-Identifier: GPL-2.0 */
/* Writes stacks, as perf script does or folded for flame graphs. */
#ifndef TOOL_SYMBOLIZE_OUTPUT_H
#define TOOL_SYMBOLIZE_OUTPUT_H

#include "sample.h"

void output_script(const struct sample *sample);

/* Equal stacks are added up, and written at the end. */
void output_fold(const struct sample *sample, bool lines);
void output_folded(void);

#endif /* TOOL_SYMBOLIZE_OUTPUT_H */
