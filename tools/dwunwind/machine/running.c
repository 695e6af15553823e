// SPDX-License-Identifier: GPL-2.0
#include "running.h"

#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "core/cursor.h"

const char *running_release(void)
{
	static struct utsname name;

	uname(&name);
	return name.release;
}

/* zlib passes a file that is not compressed through. Frees @path. */
static char *read_config(char *path)
{
	gzFile in = gzopen(path, "r");
	char *text = NULL;
	size_t size = 0;
	int c;

	free(path);
	if (!in)
		return NULL;
	while ((c = gzgetc(in)) >= 0)
		*array_add(text, size) = c;
	*array_add(text, size) = '\0';
	gzclose(in);
	return text;
}

char *running_config(void)
{
	const char *release = running_release();

	return read_config(xstrdup("/proc/config.gz"))			  ?:
		       read_config(xasprintf("/boot/config-%s", release)) ?:
		       read_config(xasprintf("/lib/modules/%s/config", release)) ?:
		       read_config(xasprintf("/lib/modules/%s/build/.config",
					     release));
}

static const u8 *take_padded(struct dwu_cursor *c, u64 size)
{
	const u8 *bytes = c->pos;

	dwu_skip(c, size);
	dwu_skip(c, min(-size & 3, dwu_left(c)));
	return bytes;
}

static void find_note(struct dwu_cursor c, struct build_id *id)
{
	while (dwu_left(&c) && !id->size) {
		u32 name_size = dwu_unsigned(&c, 4);
		u32 size = dwu_unsigned(&c, 4);
		u32 type = dwu_unsigned(&c, 4);
		const u8 *name = take_padded(&c, name_size);
		const u8 *bytes = take_padded(&c, size);

		if (!c.failed && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, name_size))
			build_id_set(id, bytes, size);
	}
}

bool running_build_id(const char *module, struct build_id *id)
{
	char *path =
		module ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id",
				   module) :
			 xstrdup("/sys/kernel/notes");
	size_t size;
	char *notes = read_file(path, &size);

	*id = (struct build_id){};
	if (notes)
		find_note(dwu_cursor(notes, size,
				     __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__),
			  id);
	free(notes);
	free(path);
	return id->size;
}

bool running_module_has(const char *module, const char *entry)
{
	char *path = xasprintf("/sys/module/%s/%s", module, entry);
	bool found = !strchr(module, '/') && !access(path, F_OK);

	free(path);
	return found;
}

char **running_modules(void)
{
	char *text = read_file("/proc/modules", NULL), *rest = text, *line;
	char **modules = NULL;
	size_t count = 0;

	while ((line = strsep(&rest, "\n")) && *line)
		*array_add(modules, count) = xstrdup(strsep(&line, " "));
	*array_add(modules, count) = NULL;
	free(text);
	return modules;
}

void running_modules_free(char **modules)
{
	for (char **module = modules; *module; module++)
		free(*module);
	free(modules);
}
