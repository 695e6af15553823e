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

/* Frees @path, which may be NULL. */
static bool offer(const struct search *search, char *path)
{
	bool taken = path && !access(path, F_OK) &&
		     search->accept(search->ctx, path);

	free(path);
	return taken;
}

static bool offer_build_id(const struct search *search, const char *directory,
			   const struct build_id *id)
{
	return id->size &&
	       offer(search, xasprintf("%s/.build-id/%.2s/%s.debug", directory,
				       id->hex, id->hex + 2));
}

/* Looks here, and then in the container that @file is from. */
static bool offer_installed(const struct search *search,
			    const struct elf_file *file,
			    const struct build_id *id)
{
	char directory[64];

	snprintf(directory, sizeof(directory), "%s" DEFAULT_DEBUG_DIR,
		 file->root ?: "");
	return offer_build_id(search, debug_dir, id) ||
	       (file->root && offer_build_id(search, directory, id));
}

/* What is wanted: by @id or, if that is empty, by @crc. */
struct match {
	const struct build_id *id;
	struct elf_file *found;
	const struct elf_file *stripped;
	GElf_Word crc;
};

static bool accept_match(void *ctx, const char *path)
{
	const struct match *m = ctx;
	struct elf_file *found = m->found;
	GElf_Shdr header;

	if (!elf_file_open(found, path))
		return false;
	/* A debuglink may name the stripped file itself. */
	if ((!m->stripped ||
	     (found->abi == m->stripped->abi &&
	      !elf_file_section(found, ".gnu_debuglink", &header))) &&
	    (m->id->size ? build_id_equal(m->id, &found->build_id) :
			   crc32_z(0, found->image, found->size) == m->crc))
		return true;
	elf_file_close(found);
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

/* The places that gdb tries for @path's debug file, below @root */
static bool offer_linked(const struct search *search, const char *root,
			 const char *path, const char *link)
{
	const char *top = *root ? DEFAULT_DEBUG_DIR : debug_dir;
	char *copy, *name, *dir;
	bool found;

	if (!path || *path != '/')
		return false;
	copy = xstrdup(path);
	name = link ? xstrdup(link) : plain_name(path);
	dir = dirname(copy);
	found = (link &&
		 offer(search, xasprintf("%s%s/%s", root, dir, name))) ||
		offer(search, xasprintf("%s%s/.debug/%s", root, dir, name)) ||
		offer(search, xasprintf("%s%s%s/%s", root, top, dir, name)) ||
		(starts_with(dir, "/usr/") &&
		 offer(search,
		       xasprintf("%s%s%s/%s", root, top, dir + 4, name)));
	free(name);
	free(copy);
	return found;
}

bool debug_file_open(const struct elf_file *file, struct elf_file *debug)
{
	struct match match = { &file->build_id, debug, file };
	struct search search = { accept_match, &match };
	const char *link = dwelf_elf_gnu_debuglink(file->elf, &match.crc);
	char *path = file->root ? xstrdup(file->path) :
				  realpath(file->path, NULL);
	bool found;

	if (link && strchr(link, '/'))
		link = NULL;
	found = offer_installed(&search, file, match.id) ||
		offer_linked(&search, "", path, link) ||
		(file->root && offer_linked(&search, file->root, path, link)) ||
		offer(&search, fetch_debug_file(match.id, file->path));
	free(path);
	return found;
}

bool shared_debug_file_open(const struct elf_file *file,
			    const struct build_id *id, struct elf_file *shared)
{
	struct match match = { id, shared };
	struct search search = { accept_match, &match };

	return offer_installed(&search, file, id) ||
	       offer(&search, fetch_debug_file(id, file->path));
}

bool program_open(const char *path, const struct build_id *id,
		  struct elf_file *file)
{
	struct match match = { id, file };
	struct search search = { accept_match, &match };

	return offer(&search, xstrdup(path)) ||
	       offer(&search,
		     xasprintf("%s/.debug/.build-id/%.2s/%s/elf",
			       getenv("HOME") ?: "", id->hex, id->hex + 2)) ||
	       offer(&search, fetch_executable(id, path)) ||
	       offer_build_id(&search, debug_dir, id) ||
	       offer(&search, fetch_debug_file(id, path));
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
	       offer_build_id(s, d, id) ||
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
	found = found || offer_build_id(s, d, id);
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

	return (module ? search_module(&search, release, module, id) :
			 search_vmlinux(&search, release, id)) ||
	       offer(&search, fetch_debug_file(id, module ?: "vmlinux"));
}
