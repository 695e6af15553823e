// SPDX-License-Identifier: GPL-2.0
#include "formats.h"

#include <errno.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "atomic.h"

struct job {
	const struct format *format;
	struct profile *profile;
};

const struct format *format_for(const char *path)
{
	static const struct format *const formats[] = { &flame_format,
							&folded_format,
							&pprof_format };
	const char *end = strchr(path, '\0'), *error;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i]->extension);

		if (end - path < length ||
		    strcasecmp(end - length, formats[i]->extension))
			continue;
		error = check_writable(path);
		if (error)
			die("cannot write %s: %s", path, error);
		return formats[i];
	}
	die("%s: the name must end in .svg, .folded or .pb.gz, which chooses the format",
	    path);
}

static const char *fill(int fd, void *ctx)
{
	const struct job *job = ctx;
	FILE *out = must(fdopen(dup(fd), "w"));
	bool written;

	__fsetlocking(out, FSETLOCKING_BYCALLER);
	written = job->format->write(job->profile, out) && !ferror(out);
	return fclose(out) || !written ? strerror(errno) : NULL;
}

void format_save(const struct format *format, struct profile *profile,
		 const char *path)
{
	const char *error =
		write_atomically(path, fill, &(struct job){ format, profile });

	if (error)
		die("cannot write %s: %s", path, error);
}
