/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOL_EXCERPT_H
#define TOOL_EXCERPT_H

#include "file/request.h"

/* Writes the ELF file for "dwunwind extract". Returns NULL, or the cause. */
const char *excerpt_write(int fd, const struct binary *binary,
			  const struct request *request);

#endif /* TOOL_EXCERPT_H */
