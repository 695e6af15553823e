/* SPDX-License-Identifier: GPL-2.0 */
/* Names for the stubs by which x86-64 code calls other files, which have no symbols. */
#ifndef TOOL_FILE_PLT_H
#define TOOL_FILE_PLT_H

#include "image.h"

/* Returns "FUNCTION@plt" from intern(), and sets *@start; or returns NULL. */
const char *plt_name(const struct image *image, u64 address, u64 *start);

#endif /* TOOL_FILE_PLT_H */
