// SPDX-License-Identifier: GPL-2.0
#include "kernel.h"

#include "file/debugfile.h"
#include "file/source.h"
#include "machine/distribution.h"
#include "machine/kallsyms.h"
#include "machine/running.h"

bool kernel_files_are_optional;

/* NULL if it is the running one */
static char *recorded_release;
static u64 recorded_start;

void kernel_set_release(const char *release)
{
	free(recorded_release);
	recorded_release = NULL;
	if (strcmp(release, running_release()) && !strchr(release, '/'))
		recorded_release = xstrdup(release);
}

void kernel_set_start(u64 address)
{
	recorded_start = address;
}

bool kernel_is_running(const struct build_id *id)
{
	const struct kallsym *start;
	struct build_id running;

	running_build_id(NULL, &running);
	if (id ? !build_id_equal(&running, id) : !!recorded_release)
		return false;
	/* The same kernel is somewhere else after each boot. */
	start = recorded_start ? kallsyms_named("_text") : NULL;
	return !start || !start->start || start->start == recorded_start;
}

char *module_name(const char *object)
{
	const char *start = *object == '[' ? object + 1 : basename(object);
	char *name = must(strndup(start, strcspn(start, ".]")));

	for (char *dash; (dash = strchr(name, '-'));)
		*dash = '_';
	return name;
}

struct wanted {
	struct build_id id;
	struct image *image;
};

/* Goes on past stripped and extracted files, which have no lines. */
static bool accept_kernel_file(void *ctx, const char *path)
{
	struct wanted *wanted = ctx;
	struct elf_file file;
	struct image *image;

	if (!elf_file_open(&file, path))
		return false;
	if (wanted->id.size && !build_id_equal(&wanted->id, &file.build_id)) {
		elf_file_close(&file);
		return false;
	}
	image = image_new(&file);
	if (source_available(image))
		wanted->image = image;
	else
		image_free(image);
	return wanted->image;
}

struct image *kernel_open(const char *name, bool is_module,
			  const struct build_id *id)
{
	const char *release = recorded_release ?: running_release();
	struct wanted wanted = {};
	char *module, *package;

	if (id)
		wanted.id = *id;
	if (*name == '/' && accept_kernel_file(&wanted, name))
		return wanted.image;
	module = is_module ? module_name(name) : NULL;
	if (!id && !recorded_release)
		running_build_id(module, &wanted.id);
	if (!kernel_file_search(release, module, &wanted.id, accept_kernel_file,
				&wanted) &&
	    !kernel_files_are_optional) {
		package = kernel_debug_package(release);
		complain_of_many(
			"%s: no debug information, so no lines; install %s, or name the %s with --file",
			name, package, module ? ".ko" : "vmlinux");
		free(package);
	}
	free(module);
	return wanted.image;
}

struct image *kernel_running_image(const char *name, bool is_module)
{
	static struct dict images;
	struct image **image = dict_find(&images, &name, sizeof(name));
	char *module;

	if (image)
		return *image;
	image = dict_add(&images, &name, sizeof(name), sizeof(*image));
	/* kallsyms also lists [bpf] and the like, which have no file. */
	module = is_module ? module_name(name) : NULL;
	if (!module || running_module_has(module, "initstate"))
		*image = kernel_open(name, is_module, NULL);
	free(module);
	return *image;
}
