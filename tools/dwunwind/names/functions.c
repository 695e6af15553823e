// SPDX-License-Identifier: GPL-2.0
#include "functions.h"

#include <errno.h>

#include "machine/device.h"
#include "process/interp.h"

#define ELLIPSIS "..."

/* Every package has these two, so they are no use without their folder. */
static const char *short_path(const char *path)
{
	const char *name = basename(path);

	if (name == path ||
	    (strcmp(name, "__init__.py") && strcmp(name, "__main__.py")))
		return name;
	for (name--; name > path && name[-1] != '/';)
		name--;
	return name;
}

static struct source_line describe(const struct dwunwind_function_text *text)
{
	char *name = interp_text(text->name, text->name_size,
				 text->name_form & DWUNWIND_TEXT_WIDTH);
	char *path = interp_text(text->path, text->path_size,
				 text->path_form & DWUNWIND_TEXT_WIDTH);
	struct source_line line = { .line = text->first_line };

	line.file = intern_taken(xasprintf(
		"%s%s", text->path_form & DWUNWIND_TEXT_CUT ? ELLIPSIS : "",
		path));
	line.function = intern_taken(
		xasprintf("%s%s (%s)", name,
			  text->name_form & DWUNWIND_TEXT_CUT ? ELLIPSIS : "",
			  short_path(line.file)));
	free(name);
	free(path);
	return line;
}

const struct source *source_of_mark(u64 mark)
{
	static struct dict by_mark;
	struct dwunwind_function request = { mark };
	struct {
		struct source source;
		struct source_line line;
	} *known = dict_find(&by_mark, &mark, sizeof(mark));

	if (known)
		return &known->source;
	errno = device_ask(DWUNWIND_IOC_FUNCTION, &request);
	if (errno)
		return NULL;
	known = dict_add(&by_mark, &mark, sizeof(mark), sizeof(*known));
	known->line = describe(&request.text);
	known->source =
		(struct source){ mark, .lines = &known->line, .nr_lines = 1 };
	return &known->source;
}

void complain_of_mark(void)
{
	static bool said;

	if (said)
		return;
	said = true;
	if (errno == ENOENT)
		complain(
			"some Python functions have no names: the module has been loaded again since, or has dropped them for newer ones");
	else if (errno == EACCES || errno == EPERM)
		complain(
			"Python's functions have no names: only root can read them from the module");
	else
		complain(
			"Python's functions have no names: they are kept by the module that took the stacks, while it is loaded");
}
