/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel and its modules. None of this needs root. */
#ifndef TOOL_RUNNING_H
#define TOOL_RUNNING_H

#include "file/elffile.h"

const char *running_release(void);

/* The text of its .config, for the caller to free; NULL if none is found. */
char *running_config(void);

/* For @module, or the kernel if that is NULL. On failure, @id is empty. */
bool running_build_id(const char *module, struct build_id *id);

/* Is there such an entry in /sys/module/@module? */
bool running_module_has(const char *module, const char *entry);

/* Returns the names, and a NULL after them, for running_modules_free(). */
char **running_modules(void);
void running_modules_free(char **modules);

#endif /* TOOL_RUNNING_H */
