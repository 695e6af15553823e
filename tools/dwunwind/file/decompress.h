/* SPDX-License-Identifier: GPL-2.0 */
/* The formats in which distributions compress modules. */
#ifndef TOOL_DECOMPRESS_H
#define TOOL_DECOMPRESS_H

#include "util.h"

bool is_compressed(const u8 *data, size_t size);

/* Writes the plain bytes to @fd. Returns NULL, or the cause of failure. */
const char *decompress(const u8 *data, size_t size, int fd);

#endif /* TOOL_DECOMPRESS_H */
