// SPDX-License-Identifier: GPL-2.0
#include "debugfile.h"

#include <elfutils/libdwelf.h>
#include <fts.h>
#include <libgen.h>
#include <unistd.h>
#include <zlib.h>

const char *debug_dir = DEFAULT_DEBUG_DIR;

struct search {
	bool (*accept)(void *ctx, const char *path);
	void *ctx;
};

/* Frees @path. */
static bool offer(const struct search *search, char *path)
{
	bool taken = !access(path, F_OK) && search->accept(search->ctx, path);

	free(path);
	return taken;
}

static bool offer_build_id(const struct search *search,
			   const struct build_id *id)
{
	return id->size &&
	       offer(search, xasprintf("%s/.build-id/%.2s/%s.debug", debug_dir,
				       id->hex, id->hex + 2));
}

struct match {
	const struct elf_file *file;
	struct elf_file *debug;
	GElf_Word crc;
};

static bool accept_match(void *ctx, const char *path)
{
	const struct match *m = ctx;
	struct elf_file *debug = m->debug;
	GElf_Shdr header;

	if (!elf_file_open(debug, path))
		return false;
	/* A debuglink may name the stripped file itself. */
	if (debug->abi == m->file->abi &&
	    !elf_file_section(debug, ".gnu_debuglink", &header) &&
	    (m->file->build_id.size ?
		     build_id_equal(&m->file->build_id, &debug->build_id) :
		     crc32_z(0, debug->image, debug->size) == m->crc))
		return true;
	elf_file_close(debug);
	return false;
}

/* Debian's kernels have no debuglink, and mirror the path less its .xz. */
static char *plain_name(const char *path)
{
	char *name = xstrdup(strrchr(path, '/') + 1);
	char *ko = strstr(name, ".ko.");

	if (ko)
		ko[strlen(".ko")] = '\0';
	return name;
}

bool debug_file_open(const struct elf_file *file, struct elf_file *debug)
{
	struct match match = { file, debug };
	struct search search = { accept_match, &match };
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &match.crc);
	char *path, *name, *dir;
	bool found;

	if (offer_build_id(&search, &file->build_id))
		return true;
	path = realpath(file->path, NULL);
	if (!path)
		return false;
	if (link && strchr(link, '/'))
		link = NULL;
	name = link ? xstrdup(link) : plain_name(path);
	dir = dirname(path);

	found = (link && offer(&search, xasprintf("%s/%s", dir, name))) ||
		offer(&search, xasprintf("%s/.debug/%s", dir, name)) ||
		offer(&search, xasprintf("%s%s/%s", debug_dir, dir, name)) ||
		(starts_with(dir, "/usr/") &&
		 offer(&search,
		       xasprintf("%s%s/%s", debug_dir, dir + 4, name)));
	free(name);
	free(path);
	return found;
}

/* The kernel spells the '-' of a file's name as '_'. */
static bool is_module_file(const char *path, const char *module)
{
	const char *name = strrchr(path, '/') + 1;

	for (; *module; module++, name++)
		if (*name != *module && (*name != '-' || *module != '_'))
			return false;
	return starts_with(name, ".ko") && (!name[3] || name[3] == '.');
}

/* A tree of modules is walked at most once, and only if it comes to that. */
struct tree {
	char *root;
	char **paths;
	size_t count;
};

static void list_tree(struct tree *tree)
{
	char *const roots[2] = { tree->root, NULL };
	FTS *fts = fts_open(
		roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOSTAT | FTS_NOCHDIR,
		NULL);
	FTSENT *entry;

	if (!fts)
		return;
	while ((entry = fts_read(fts)))
		if (entry->fts_level && strstr(entry->fts_name, ".ko"))
			*array_add(tree->paths, tree->count) =
				xstrdup(entry->fts_path);
	fts_close(fts);
}

/* Frees @root. */
static bool offer_tree(const struct search *search, char *root,
		       const char *module)
{
	static struct tree *trees;
	static size_t nr_trees;
	struct tree *tree = NULL;

	for (size_t i = 0; i < nr_trees; i++)
		if (!strcmp(trees[i].root, root))
			tree = &trees[i];
	if (!tree) {
		tree = array_add(trees, nr_trees);
		tree->root = xstrdup(root);
		list_tree(tree);
	}
	free(root);

	for (size_t i = 0; i < tree->count; i++)
		if (is_module_file(tree->paths[i], module) &&
		    search->accept(search->ctx, tree->paths[i]))
			return true;
	return false;
}

static bool search_module(const struct search *s, const char *release,
			  const char *module, const struct build_id *id)
{
	const char *d = debug_dir, *r = release;

	return offer_tree(s, xasprintf(EXTRACTED_DIR "/%s", r), module) ||
	       offer_build_id(s, id) ||
	       offer_tree(s, xasprintf("%s/lib/modules/%s", d, r), module) ||
	       offer_tree(s, xasprintf("%s/usr/lib/modules/%s", d, r),
			  module) ||
	       offer_tree(s, xasprintf("/lib/modules/%s", r), module);
}

static bool search_vmlinux(const struct search *s, const char *release,
			   const struct build_id *id)
{
	static const char *const suffixes[] = {
		"", ".debug", ".xz", ".zst", ".gz",
	};
	const char *d = debug_dir, *r = release;
	char *const places[] = {
		xasprintf("%s/boot/vmlinux-%s", d, r),
		xasprintf("%s/lib/modules/%s/vmlinux", d, r),
		xasprintf("%s/usr/lib/modules/%s/vmlinux", d, r),
		xasprintf("%s/vmlinux-%s", d, r),
		xasprintf("/lib/modules/%s/build/vmlinux", r),
		xasprintf("/lib/modules/%s/vmlinux", r),
		xasprintf("/boot/vmlinux-%s", r),
	};
	bool found = false;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes) && !found; i++)
		found = offer(s, xasprintf(EXTRACTED_DIR "/%s/vmlinux%s", r,
					   suffixes[i]));
	found = found || offer_build_id(s, id);
	for (size_t p = 0; p < ARRAY_SIZE(places); p++) {
		for (size_t i = 0; i < ARRAY_SIZE(suffixes) && !found; i++)
			found = offer(s, xasprintf("%s%s", places[p],
						   suffixes[i]));
		free(places[p]);
	}
	return found;
}

bool kernel_file_search(const char *release, const char *module,
			const struct build_id *id,
			bool (*accept)(void *ctx, const char *path), void *ctx)
{
	struct search search = { accept, ctx };

	return module ? search_module(&search, release, module, id) :
			search_vmlinux(&search, release, id);
}

/* Distributions sign their release strings. */
char *kernel_debug_package(const char *release)
{
	if (strstr(release, ".el") || strstr(release, ".fc"))
		return xasprintf("kernel-debuginfo-%s", release);
	if (strstr(release, "-default"))
		return xstrdup("kernel-default-debuginfo");
	if (strstr(release, "-generic"))
		return xasprintf("linux-image-%s-dbgsym", release);
	return xasprintf("linux-image-%s-dbg", release);
}
