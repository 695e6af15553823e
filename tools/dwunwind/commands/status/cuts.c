// SPDX-License-Identifier: GPL-2.0
/*
 * The module counts cuts by instruction. Those in one function are added up
 * here, and so are those in a file that have no name.
 */
#include "cuts.h"

#include <sys/stat.h>

#include "machine/device.h"
#include "names/names.h"
#include "process/process.h"
#include "process/thread.h"

#define ANONYMOUS "[anon:"
/* Symbols take time to read, so only the files with most cuts get names. */
#define MAX_FILES 32

/* @offset is that of the instruction with most cuts. */
struct group {
	const char *file;
	const char *reason;
	const char *function;
	u64 offset;
	u64 count;
	size_t nr_places;
};

static struct image *find_in_processes(const char *name, u64 inode)
{
	static struct process **processes;
	static size_t count;
	pid_t *pids = count ? NULL : list_ids(0);

	for (size_t i = 0; pids && pids[i]; i++)
		*array_add(processes, count) = process_open(pids[i]);
	free(pids);
	for (size_t i = 0; i < count; i++) {
		const struct mapping *m =
			processes[i] ?
				process_mapping_named(processes[i], name) :
				NULL;

		if (m && m->inode == inode)
			return process_image(processes[i], m);
	}
	return NULL;
}

/* The path may be a container's, or by now another file's. */
static struct image *open_image(const char *name, u64 inode)
{
	struct elf_file file;
	struct stat st;

	if (!stat(name, &st) && st.st_ino == inode)
		return elf_file_open(&file, name) ? image_new(&file) : NULL;
	return find_in_processes(name, inode);
}

static const char *function_at(const char *name, u64 inode, u64 offset)
{
	static struct dict images;
	const u64 key[] = { (uintptr_t)name, inode };
	struct image **image = dict_find(&images, key, sizeof(key));
	u64 pc;

	if (!image && *name == '/' && images.count < MAX_FILES) {
		image = dict_add(&images, key, sizeof(key), sizeof(*image));
		*image = open_image(name, inode);
	}
	if (!image || !*image || !image_address(*image, offset, &pc))
		return NULL;
	return name_of_function(*image, pc);
}

static const char *interned(json_object *object, const char *key)
{
	return intern_text(status_text(object, key));
}

/* @cuts begin with the most frequent. Returns the number of groups. */
static size_t make_groups(json_object *cuts, struct group *groups)
{
	size_t nr_groups = 0;

	for (size_t i = 0; i < json_object_array_length(cuts); i++) {
		json_object *cut = json_object_array_get_idx(cuts, i);
		struct group *g = groups, new = {
			.file = interned(cut, "file"),
			.reason = interned(cut, "reason"),
			.offset = status_number(cut, "offset"),
		};

		/* A file with no table cuts stacks wherever they enter it. */
		if (strcmp(new.reason, "no_table"))
			new.function = function_at(new.file,
						   status_number(cut, "inode"),
						   new.offset);
		while (g < groups + nr_groups &&
		       (g->file != new.file || g->reason != new.reason ||
			g->function != new.function))
			g++;
		if (g == groups + nr_groups)
			groups[nr_groups++] = new;
		g->count += status_number(cut, "count");
		g->nr_places++;
	}
	return nr_groups;
}

static int largest_first(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return compare(b->count, a->count)	?:
		       strcmp(a->file, b->file) ?:
						  compare(a->offset, b->offset);
}

static const char *why_no_table(json_object *status, const char *file)
{
	json_object *tables = json_object_object_get(status, "tables");

	for (size_t i = 0; i < json_object_array_length(tables); i++) {
		json_object *table = json_object_array_get_idx(tables, i);

		if (!status_number(table, "rows") &&
		    status_text(table, "error") &&
		    !strcmp(status_text(table, "name"), file))
			return status_text(table, "error");
	}
	return "its table was not ready";
}

/* The caller frees the text. */
static char *describe(json_object *status, const struct group *g)
{
	const char *comm = g->file + strlen(ANONYMOUS);

	if (starts_with(g->file, ANONYMOUS))
		return xasprintf("anonymous code in %.*s",
				 (int)strlen(comm) - 1, comm);
	if (*g->file == '[' && !g->offset)
		return xstrdup(g->file);
	if (!strcmp(g->reason, "no_table"))
		return xasprintf("%s (%s)", g->file,
				 why_no_table(status, g->file));
	if (!g->function && g->nr_places > 1)
		return xasprintf("%s+0x%llx and %zu more unnamed place%s",
				 g->file, g->offset, g->nr_places - 1,
				 plural(g->nr_places - 1));
	if (!g->function)
		return xasprintf("%s+0x%llx", g->file, g->offset);
	return xasprintf("%s (%s+0x%llx)", g->function, g->file, g->offset);
}

void print_cuts(json_object *status, u64 total, size_t max_lines)
{
	json_object *cuts = json_object_object_get(status, "cuts");
	struct group *groups =
		xcalloc(json_object_array_length(cuts), sizeof(*groups));
	size_t nr_groups = make_groups(cuts, groups);
	bool dump = false;
	u64 shown = 0;

	array_sort(groups, nr_groups, largest_first);
	if (nr_groups)
		puts("\nWhere user stacks were cut");
	for (struct group *g = groups; g < groups + min(nr_groups, max_lines);
	     g++) {
		char *text = describe(status, g);

		print_line("%12llu  %-12s %s", g->count, g->reason, text);
		dump |= *g->file == '/' && strcmp(g->reason, "no_table");
		shown += g->count;
		free(text);
	}
	if (nr_groups && total > shown)
		printf("%12llu  elsewhere\n", total - shown);
	if (dump)
		puts("  'dwunwind dump FILE +OFFSET' shows the rule there.");
	free(groups);
}
