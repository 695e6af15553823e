/* SPDX-License-Identifier: GPL-2.0 */
/* Writes stacks as perf script does, or counts them in a profile. */
#ifndef TOOL_SYMBOLIZE_OUTPUT_H
#define TOOL_SYMBOLIZE_OUTPUT_H

#include "output/profile.h"
#include "sample.h"

void output_script(const struct sample *sample);

void output_count(struct profile *profile, const struct sample *sample);
/* Call this after the last sample. */
void output_finish(struct profile *profile);

#endif /* TOOL_SYMBOLIZE_OUTPUT_H */
