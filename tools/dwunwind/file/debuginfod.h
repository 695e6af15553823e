/* SPDX-License-Identifier: GPL-2.0 */
/* Downloads files by build ID from the servers in $DEBUGINFOD_URLS. */
#ifndef TOOL_DEBUGINFOD_H
#define TOOL_DEBUGINFOD_H

#include "elffile.h"

/* Only the commands that set this ask a server. */
extern bool use_debuginfod;

/*
 * These return a path in the client's cache, for the caller to free, or NULL.
 * @name is for messages. A server may send anything, so check the file's ID.
 */
char *fetch_debug_file(const struct build_id *id, const char *name);
char *fetch_executable(const struct build_id *id, const char *name);

#endif /* TOOL_DEBUGINFOD_H */
