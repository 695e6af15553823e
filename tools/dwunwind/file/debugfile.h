/* SPDX-License-Identifier: GPL-2.0 */
/* Where distributions and kernel builds leave debug files. */
#ifndef TOOL_DEBUGFILE_H
#define TOOL_DEBUGFILE_H

#include "debuginfod.h"

#define DEFAULT_DEBUG_DIR "/usr/lib/debug"
#define EXTRACTED_DIR "/var/lib/dwunwind"

extern const char *debug_dir;

/* The entry in a command's options that sets it */
#define DEBUG_DIR_OPTION                                  \
	{                                                 \
		"debug-dir", required_argument, NULL, 'D' \
	}

/* Opens @file's separate debug file, found by build ID or debuglink. */
bool debug_file_open(const struct elf_file *file, struct elf_file *debug);

/* Opens the file with the DWARF that dwz took out of @file's debug file. */
bool shared_debug_file_open(const struct elf_file *file,
			    const struct build_id *id, struct elf_file *shared);

/*
 * Opens the program or library that has @id: at @path, in perf's cache, from
 * debuginfod or, failing those, as a debug file.
 */
bool program_open(const char *path, const struct build_id *id,
		  struct elf_file *file);

/*
 * Offers @accept each existing file that may be @module, or vmlinux if that is
 * NULL, of kernel @release, until it returns true. @id may be empty. Debug
 * files come before stripped ones. The files are not opened.
 */
bool kernel_file_search(const char *release, const char *module,
			const struct build_id *id,
			bool (*accept)(void *ctx, const char *path), void *ctx);

#endif /* TOOL_DEBUGFILE_H */
