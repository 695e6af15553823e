/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols by the names that people and perf know them by. */
#ifndef TOOL_SYMBOLIZE_NAMES_H
#define TOOL_SYMBOLIZE_NAMES_H

#include "image.h"

/* Demangles, and drops a version. The caller frees the result. */
char *readable_name(const char *symbol);

/* A quick test, which knows only perf's default way of printing @symbol. */
bool symbol_is_named(const char *symbol, const char *printed);

struct namesake {
	const struct symbol *symbol;
	const struct namesake *next;
};

/* Lists the symbols that perf, with any of its options, prints as @printed. */
const struct namesake *image_symbols_named(struct image *image,
					   const char *printed);

#endif /* TOOL_SYMBOLIZE_NAMES_H */
