/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a file so that readers see the old one or the new one. */
#ifndef TOOL_OUTPUT_ATOMIC_H
#define TOOL_OUTPUT_ATOMIC_H

#include "util.h"

/* These return NULL, or the cause of failure. So does @fill. */
const char *write_atomically(const char *path,
			     const char *(*fill)(int fd, void *ctx), void *ctx);

/* Tries what it can of that without writing @path. */
const char *check_writable(const char *path);

#endif /* TOOL_OUTPUT_ATOMIC_H */
