/* SPDX-License-Identifier: GPL-2.0 */
/* Tells which file a path stood for in the process that a sample is from. */
#ifndef TOOL_SYMBOLIZE_ORIGIN_H
#define TOOL_SYMBOLIZE_ORIGIN_H

#include "object.h"

/* Learns from one of perf's side-band events, from "PERF_RECORD_" on. */
void origin_add_record(const char *text);

/* Learns from a line of "perf buildid-list". */
void origin_add_build_id(const char *path, const struct build_id *id);

/* Sets @file in each frame that names an object, or lies in a known mapping. */
void origin_find(struct sample *sample);

#endif /* TOOL_SYMBOLIZE_ORIGIN_H */
