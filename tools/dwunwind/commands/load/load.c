// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/ioctl.h>

#include "command.h"
#include "file/debugfile.h"
#include "machine/distribution.h"
#include "machine/device.h"
#include "file/request.h"
#include "machine/running.h"

#define NAMES_IN_HINT 4

/* In rising order of what is worth telling when a search fails. */
enum outcome {
	MISSING,
	OTHER_BUILD,
	UNUSABLE,
	REFUSED,
	LOADED
};

struct loader {
	struct device device;
	int status;
	/* The kernel and the modules for which there was no file */
	char *missing;
	size_t nr_missing;
	/* The search under way: for what, and its most telling attempt */
	const char *module;
	enum outcome outcome;
	char *error;
};

static bool is_running(struct binary *b, const char *module)
{
	struct build_id id;

	if (module && !running_module_has(module, "initstate"))
		return elf_file_fail(
			&b->file,
			"module %s is not loaded; run 'modprobe %s' first",
			module, module);
	if (!running_build_id(module, &id))
		return elf_file_fail(
			&b->file,
			"the running %s shows no build ID to match; is sysfs mounted?",
			module ?: "kernel");
	if (!build_id_equal(&id, &b->file.build_id))
		return elf_file_fail(
			&b->file,
			"its build ID is %s, but the running %s's is %s; use the debug files of the running build",
			b->file.build_id.size ? b->file.build_id.hex :
						"missing",
			module ?: "kernel", id.hex);
	return true;
}

static bool submit(int fd, struct binary *b, const struct request *request)
{
	const char *name = *b->module ? b->module : "vmlinux";
	const struct build_id *id = &b->file.build_id;
	const struct dwu_section *cfi = &request->cfi->section;
	struct dwunwind_load load = {
		.flags = cfi->debug_frame ? DWUNWIND_LOAD_DEBUG_FRAME : 0,
		.build_id_size = id->size,
		.cfi = (uintptr_t)cfi->data,
		.cfi_size = cfi->size,
		.cfi_addr = cfi->addr,
		.spans = (uintptr_t)request->spans,
		.nr_spans = request->nr_spans,
		.distrusted = (uintptr_t)request->distrusted,
		.nr_distrusted = request->nr_distrusted,
	};

	memcpy(load.build_id, id->bytes, id->size);
	memcpy(load.module, b->module, sizeof(load.module));
	if (ioctl(fd, DWUNWIND_IOC_LOAD, &load)) {
		if (*load.error)
			return elf_file_fail(&b->file,
					     "the module refused it: %.*s",
					     (int)sizeof(load.error),
					     load.error);
		/* Opening the device has already taken the capability. */
		return elf_file_fail(&b->file, "the module refused it: %s",
				     errno == EPERM ?
					     "the kernel is in lockdown" :
					     strerror(errno));
	}

	print_line("%s: %u rows in %llu bytes, from %s", name, load.rows,
		   load.bytes, b->debug.path ?: b->file.path);
	if (load.dropped)
		complain("%s: dropped %u bad record%s; see 'dwunwind check'",
			 b->file.path, load.dropped, plural(load.dropped));
	return true;
}

static enum outcome load_binary(struct loader *l, struct binary *b)
{
	const char *module = *b->module ? b->module : NULL;
	enum outcome outcome = LOADED;
	struct request request;

	if ((module || b->kind == BINARY_VMLINUX) && !is_running(b, module))
		return OTHER_BUILD;
	if (!request_init(&request, b,
			  !module || running_module_has(module, "refcnt")))
		outcome = UNUSABLE;
	else if (!request.cfi)
		print_line("%s: no resident code has CFI", module ?: "vmlinux");
	else if (!submit(l->device.fd, b, &request))
		outcome = REFUSED;
	request_deinit(&request);
	return outcome;
}

static void load_file(struct loader *l, const char *path)
{
	enum outcome outcome = UNUSABLE;
	struct binary b;

	if (binary_open(&b, path))
		outcome = load_binary(l, &b);
	if (outcome != LOADED) {
		complain("%s: %s", path, b.file.error);
		l->status = max(l->status, outcome == UNUSABLE ? EXIT_TROUBLE :
								 EXIT_FINDINGS);
	}
	binary_close(&b);
}

static bool try_file(void *ctx, const char *path)
{
	struct loader *l = ctx;
	enum outcome outcome;
	struct binary b;

	if (!binary_open(&b, path))
		outcome = b.stripped ? MISSING : UNUSABLE;
	else if (*b.module && strcmp(b.module, l->module ?: ""))
		outcome = MISSING;
	else if (!binary_is_kernel(&b))
		outcome = MISSING; /* as the headers' vmlinux, all BTF */
	else
		outcome = load_binary(l, &b);

	if (outcome > l->outcome) {
		free(l->error);
		l->error = xasprintf("%s: %s", path, b.file.error);
		l->outcome = outcome;
	}
	binary_close(&b);
	return outcome >= REFUSED;
}

static void note_missing(struct loader *l, const char *name)
{
	char *old = l->missing;

	if (l->nr_missing++ >= NAMES_IN_HINT)
		return;
	l->missing = old ? xasprintf("%s, %s", old, name) : xstrdup(name);
	free(old);
}

/* Finds and loads the file for @module, or the kernel if that is NULL. */
static void load_running(struct loader *l, const char *module)
{
	struct build_id id;

	if (device_table(&l->device, module)) {
		print_line("%s: already has a table", module ?: "vmlinux");
		return;
	}
	running_build_id(module, &id);
	l->module = module;
	l->outcome = MISSING;
	kernel_file_search(running_release(), module, &id, try_file, l);

	/* A module may go while we look for its file. */
	if (l->outcome == LOADED ||
	    (module && !running_module_has(module, "initstate")))
		return;
	if (l->outcome != MISSING)
		complain("%s", l->error);
	if (l->outcome <= OTHER_BUILD)
		note_missing(l, module ?: "vmlinux");
	else
		l->status = EXIT_FINDINGS;
}

static void load_everything(struct loader *l)
{
	char **modules = running_modules();

	load_running(l, NULL);
	for (char **module = modules; *module; module++)
		load_running(l, *module);
	running_modules_free(modules);
}

static void load_module(struct loader *l, char *module)
{
	for (char *dash = module; (dash = strchr(dash, '-'));)
		*dash = '_';
	if (running_module_has(module, "initstate"))
		load_running(l, module);
	else if (running_module_has(module, "uevent"))
		load_running(l, NULL); /* It is built in. */
	else
		die("module %s is not loaded; run 'modprobe %s' first", module,
		    module);
}

static void print_hint(const struct loader *l)
{
	char *package = kernel_debug_package(running_release());
	char more[32] = "";

	if (l->nr_missing > NAMES_IN_HINT)
		snprintf(more, sizeof(more), " and %zu more",
			 l->nr_missing - NAMES_IN_HINT);
	complain(
		"no debug file for %s%s, so ORC data or frame pointers serve there; the distribution's are in %s",
		l->missing, more, package);
	free(package);
}

static int run_load(int argc, char **argv)
{
	struct loader l = {};
	char *module = NULL;
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'm')
			module = optarg;
		else
			debug_dir = optarg;
	}
	if (module && optind < argc)
		usage_error("give either --module or files");
	use_debuginfod = true;
	if (!device_open(&l.device))
		die("%s", l.device.error);

	if (module)
		load_module(&l, module);
	else if (optind == argc)
		load_everything(&l);
	for (int i = optind; i < argc; i++)
		load_file(&l, argv[i]);
	if (l.nr_missing)
		print_hint(&l);

	free(l.missing);
	free(l.error);
	device_close(&l.device);
	return l.status;
}

static const struct option options[] = {
	{ "module", required_argument, NULL, 'm' },
	DEBUG_DIR_OPTION,
	END_OF_OPTIONS,
};

const struct command load_command = {
	.name = "load",
	.help = HELP_LOAD,
	.options = options,
	.run = run_load,
};
