/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel that made a recording, and the debug files of it and its modules. */
#ifndef TOOL_SYMBOLIZE_KERNEL_H
#define TOOL_SYMBOLIZE_KERNEL_H

#include "file/image.h"

/* What the recording says of it: its release, and the address of _text */
void kernel_set_release(const char *release);
void kernel_set_start(u64 address);

/* In these two, @id is NULL if it is not known. */
bool kernel_is_running(const struct build_id *id);

/* Finds the file for what frames call @name, or else says where to get it. */
struct image *kernel_open(const char *name, bool is_module,
			  const struct build_id *id);

/* The same for the running kernel, once for each @name, which is from intern() */
struct image *kernel_running_image(const char *name, bool is_module);

/* Set this if it is not worth a message that a debug file is missing. */
extern bool kernel_files_are_optional;

/* Of "[a_b]" and "/lib/a-b.ko.xz" alike, "a_b". The caller frees it. */
char *module_name(const char *object);

#endif /* TOOL_SYMBOLIZE_KERNEL_H */
