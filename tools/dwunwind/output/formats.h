/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a profile can be written as. Writing one uses up its nodes. */
#ifndef TOOL_OUTPUT_FORMATS_H
#define TOOL_OUTPUT_FORMATS_H

#include "profile.h"

/* @write returns false, with errno set, if more than @out has failed. */
struct format {
	const char *extension;
	bool (*write)(struct profile *profile, FILE *out);
	bool has_lines;
};

extern const struct format flame_format, folded_format, pprof_format;

/* Goes by the extension. Exits unless a profile could be written to @path. */
const struct format *format_for(const char *path);

/* Exits if it fails, and leaves an earlier file as it was. */
void format_save(const struct format *format, struct profile *profile,
		 const char *path);

#endif /* TOOL_OUTPUT_FORMATS_H */
