/* SPDX-License-Identifier: GPL-2.0 */
/* Go keeps its functions, lines and inlined calls even in a stripped program. */
#ifndef TOOL_FILE_GOLANG_H
#define TOOL_FILE_GOLANG_H

#include "source.h"

/* Returns NULL unless Go 1.18 or later has built @file. The caller frees it. */
struct go_table *go_table_open(const struct elf_file *file);

/* Fills in the one line of @source, or more. Fails where the code is not Go's. */
bool go_table_read(const struct go_table *table, struct source *source);

#endif /* TOOL_FILE_GOLANG_H */
