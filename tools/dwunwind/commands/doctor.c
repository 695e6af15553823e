// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <unistd.h>

#include "command.h"
#include "file/debugfile.h"
#include "machine/distribution.h"
#include "core/error.h"
#include "machine/device.h"
#include "machine/running.h"
#include "version.h"

#define SECURE_BOOT \
	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTES_SIZE 4
#define DKMS_KEY "/var/lib/dkms/mok.pub"
#define UBUNTU_KEY "/var/lib/shim-signed/mok/MOK.der"
#define BUDGET "/sys/module/dwunwind/parameters/user_budget_kb"
#define CRASH_STACKS "/sys/module/dwunwind/parameters/crash_stacks"
#define HOOKED \
	"{perf_callchain_kernel,perf_callchain_user,arch_stack_walk_user}"

enum verdict {
	FINE,
	NOTE,
	PROBLEM
};

struct doctor {
	bool loaded;
	/* Its status is NULL without root or the module. */
	struct device device;
	unsigned int nr_problems;
};

static __printf(4, 5) void say(struct doctor *d, enum verdict level,
			       const char *topic, const char *format, ...)
{
	static const char *const words[] = { "ok", "note", "PROBLEM" };
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	print_line("%-8s %s: %s", words[level], topic, text);
	d->nr_problems += level == PROBLEM;
}

static bool file_has(const char *path, const char *text)
{
	char *contents = read_file(path, NULL);
	bool found = contents && strstr(contents, text);

	free(contents);
	return found;
}

static bool read_sysctl(const char *name, long *value)
{
	char *path = xasprintf("/proc/sys/kernel/%s", name);
	char *text = read_file(path, NULL);
	bool found = text;

	if (found)
		*value = strtol(text, NULL, 10);
	free(text);
	free(path);
	return found;
}

static bool has_option(const char *config, const char *name)
{
	char line[64];

	snprintf(line, sizeof(line), "\nCONFIG_%s=y\n", name);
	return strstr(config, line);
}

static void check_kernel(struct doctor *d)
{
	static const struct {
		const char *name;
		const char *only_with;
		const char *unless;
	} needs[] = {
		{ "MODULES", NULL, "DWUNWIND" },
		{ "KALLSYMS", "MODULES" },
		{ "PERF_EVENTS" },
		{ "TRACEPOINTS" },
		{ "DYNAMIC_FTRACE_WITH_ARGS", NULL,
		  "DYNAMIC_FTRACE_WITH_REGS" },
		{ "UNWINDER_ORC", "X86", "UNWINDER_FRAME_POINTER" },
		{ "VMAP_STACK", "ARM64" },
		{ "VMAP_STACK", "RISCV" },
	};
	const char *release = running_release();
	char *config = running_config(), missing[256] = "";

	for (size_t i = 0; config && i < ARRAY_SIZE(needs); i++)
		if (!has_option(config, needs[i].name) &&
		    (!needs[i].only_with ||
		     has_option(config, needs[i].only_with)) &&
		    (!needs[i].unless || !has_option(config, needs[i].unless)))
			sprintf(strchr(missing, 0), " CONFIG_%s",
				needs[i].name);

	if (strverscmp(release, "5.10") < 0)
		say(d, PROBLEM, "kernel",
		    "%s is too old; boot Linux 5.10 or later", release);
	else if (*missing)
		say(d, PROBLEM, "kernel",
		    "%s lacks%s; boot a kernel that is built with that",
		    release, missing);
	else if (!config)
		say(d, NOTE, "kernel",
		    "found no configuration to check in /boot/config-%s or /proc/config.gz",
		    release);
	else
		say(d, FINE, "kernel", "%s has the options that dwunwind needs",
		    release);
	free(config);
}

static void check_module(struct doctor *d)
{
	char *headers = kernel_headers_package(running_release());

	if (!d->loaded)
		say(d, PROBLEM, "module",
		    "not loaded; run 'modprobe dwunwind' as root (if that finds none, install dwunwind-dkms and %s)",
		    headers);
	else if (device_open(&d->device))
		say(d, FINE, "module",
		    "version " DWUNWIND_VERSION " is loaded");
	else
		say(d, geteuid() ? NOTE : PROBLEM, "module", "%s",
		    d->device.error);
	free(headers);
}

static bool secure_boot_is_on(void)
{
	size_t size;
	char *variable = read_file(SECURE_BOOT, &size);
	bool on = variable && size > EFI_ATTRIBUTES_SIZE &&
		  variable[EFI_ATTRIBUTES_SIZE];

	free(variable);
	return on;
}

static void check_lockdown(struct doctor *d)
{
	const char *path = "/sys/kernel/security/lockdown";
	bool secret = file_has(path, "[confidentiality]");
	bool locked = secret || file_has(path, "[integrity]");
	bool secure_boot = secure_boot_is_on();
	bool enforced =
		file_has("/sys/module/module/parameters/sig_enforce", "Y");

	if (!d->loaded && (locked || secure_boot || enforced))
		say(d, PROBLEM, "signing",
		    "%s admits only signed modules; enrol DKMS's key with 'mokutil --import %s' and reboot",
		    secure_boot ? "Secure Boot" :
		    locked	? "lockdown" :
				  "module.sig_enforce",
		    access(UBUNTU_KEY, F_OK) ? DKMS_KEY : UBUNTU_KEY);
	if (secret)
		say(d, PROBLEM, "lockdown",
		    "confidentiality mode forbids kernel samples and 'dwunwind load'; boot with lockdown=integrity or without it");
	else if (locked)
		say(d, NOTE, "lockdown",
		    "integrity mode forbids 'dwunwind load' and changes of parameters; user stacks need neither. For kernel tables, build dwunwind in or boot without %s",
		    secure_boot ? "Secure Boot" : "lockdown");
	else
		say(d, FINE, "lockdown", "off");
}

static bool check_livepatches(struct doctor *d)
{
	const char *top = "/sys/kernel/livepatch/";
	glob_t found;
	bool taken = !glob("/sys/kernel/livepatch/*/vmlinux/" HOOKED ",*",
			   GLOB_BRACE, NULL, &found);

	for (size_t i = 0; taken && i < found.gl_pathc; i++) {
		const char *patch = found.gl_pathv[i] + strlen(top);
		const char *function = strrchr(patch, '/') + 1;

		say(d, PROBLEM, "hook",
		    "livepatch %.*s has taken %.*s(); disable the patch, or boot a kernel that has its fix",
		    (int)strcspn(patch, "/"), patch,
		    (int)strcspn(function, ","), function);
	}
	globfree(&found);
	return taken;
}

/* ftrace marks a function that someone redirects with an I. */
static bool check_redirections(struct doctor *d)
{
	char *text = read_file("/sys/kernel/tracing/enabled_functions", NULL);
	char *rest = text, *line;
	bool taken = false;

	while ((line = strsep(&rest, "\n"))) {
		if (!starts_with(line, "perf_callchain_") ||
		    !strstr(line, " I"))
			continue;
		say(d, PROBLEM, "hook",
		    "something else redirects %s(); find it in /sys/kernel/tracing/enabled_functions, and remove it",
		    strsep(&line, " "));
		taken = true;
	}
	free(text);
	return taken;
}

static void check_hook(struct doctor *d)
{
	const char *parameter = "/sys/module/dwunwind/parameters/perf_hook";
	long enabled;

	if (file_has(parameter, "Y"))
		say(d, FINE, "hook",
		    "perf and BPF get their stacks from dwunwind");
	else if (check_livepatches(d) || check_redirections(d))
		return;
	else if (read_sysctl("ftrace_enabled", &enabled) && !enabled)
		say(d, PROBLEM, "hook",
		    "ftrace is off; run 'sysctl kernel.ftrace_enabled=1'");
	else if (file_has(parameter, "N"))
		say(d, PROBLEM, "hook", "switched off; run 'echo Y > %s'",
		    parameter);
	else if (d->loaded)
		say(d, PROBLEM, "hook",
		    "dwunwind was built without it; add the kernel options that it needs");
	else
		say(d, FINE, "hook", "nothing is seen to hold it");
}

static bool has_cfi(void *id, const char *path)
{
	struct elf_file file;
	GElf_Shdr header;
	bool usable = elf_file_open(&file, path) &&
		      build_id_equal(id, &file.build_id) &&
		      (elf_file_section(&file, ".debug_frame", &header) ||
		       elf_file_section(&file, ".eh_frame", &header));

	elf_file_close(&file);
	return usable;
}

static void check_module_tables(struct doctor *d)
{
	char **modules = running_modules();
	const char *example = NULL;
	size_t count = 0;

	for (char **module = modules; *module; module++) {
		if (!device_table(&d->device, *module)) {
			example = *module;
			count++;
		}
	}
	if (count)
		say(d, NOTE, "tables",
		    "the kernel has one, but not %zu module%s, such as %s; run 'dwunwind load'",
		    count, plural(count), example);
	else
		say(d, FINE, "tables", "the kernel and each module have one");
	running_modules_free(modules);
}

/* Without a table, kernel stacks are the kernel's own, which is no problem. */
static void check_tables(struct doctor *d)
{
	const char *state =
		d->device.status ?
			"the kernel has none, and uses its own unwinder" :
			"not checked";
	char *package = kernel_debug_package(running_release());
	struct build_id id;

	running_build_id(NULL, &id);
	if (d->device.status && device_table(&d->device, NULL))
		check_module_tables(d);
	else if (status_number(json_object_object_get(d->device.status, "orc"),
			       "kernel_bytes"))
		say(d, FINE, "tables",
		    "the kernel's is made of its ORC; 'dwunwind load' is optional, adds the other registers, and needs %s",
		    package);
	else if (kernel_file_search(running_release(), NULL, &id, has_cfi, &id))
		say(d, NOTE, "tables",
		    "%s; its debug file is here, so for kernel frames from DWARF, run 'dwunwind load' as root",
		    state);
	else
		say(d, NOTE, "tables",
		    "%s; for kernel frames from DWARF, install %s and run 'dwunwind load' as root. User stacks need neither",
		    state, package);
	free(package);
}

static void check_permissions(struct doctor *d)
{
	long level;

	if (!read_sysctl("perf_event_paranoid", &level))
		say(d, PROBLEM, "perf",
		    "the kernel has no perf events; boot one with CONFIG_PERF_EVENTS");
	else if (level > 1)
		say(d, level > 2 && geteuid() ? PROBLEM : NOTE, "perf",
		    "perf_event_paranoid is %ld, so only root may profile%s; use sudo, or run 'sysctl kernel.perf_event_paranoid=1'",
		    level, level > 2 ? "" : " the kernel");
	else
		say(d, FINE, "perf",
		    "perf_event_paranoid is %ld, so users may profile their own processes",
		    level);

	if (read_sysctl("kptr_restrict", &level) && level > 1)
		say(d, NOTE, "perf",
		    "kptr_restrict is %ld, so perf cannot name kernel frames; run 'sysctl kernel.kptr_restrict=1'",
		    level);
}

static void check_depth(struct doctor *d)
{
	json_object *walks = json_object_object_get(d->device.status, "walks");
	u64 cut = status_number(json_object_object_get(walks, "user"),
				"depth_limit") +
		  status_number(json_object_object_get(walks, "kernel"),
				"depth_limit");
	long limit;

	if (!read_sysctl("perf_event_max_stack", &limit))
		return;
	/* A walk also stops where a profiler asks it to, as with ustack(3). */
	if (limit < PERF_MAX_STACK_DEPTH)
		say(d, PROBLEM, "depth",
		    "perf_event_max_stack is only %ld frames; with no profiler running, run 'sysctl kernel.perf_event_max_stack=512'",
		    limit);
	else if (cut)
		say(d, NOTE, "depth",
		    "%llu walk%s stopped at %ld frames, or at the fewer that a profiler asked for; for deeper stacks, run 'sysctl kernel.perf_event_max_stack=%ld' and give 'perf script' --max-stack",
		    cut, plural(cut), limit, max(2 * limit, 512L));
	else
		say(d, FINE, "depth", "perf_event_max_stack is %ld frames",
		    limit);
}

static void check_budget(struct doctor *d)
{
	json_object *status = d->device.status;
	json_object *tables = json_object_object_get(status, "tables");
	json_object *memory = json_object_object_get(status, "memory");
	u64 budget = status_number(memory, "budget") / 1024;
	const char *example = NULL;
	size_t refused = 0;

	if (!status)
		return;
	for (size_t i = 0; i < json_object_array_length(tables); i++) {
		json_object *table = json_object_array_get_idx(tables, i);

		if (starts_with(status_text(table, "error") ?: "",
				dwu_error_name(DWU_ERR_BUDGET))) {
			example = status_text(table, "name");
			refused++;
		}
	}
	if (refused)
		say(d, PROBLEM, "budget",
		    "user_budget_kb is %llu, too little for the table%s of %zu file%s, such as %.200s, so stacks may be cut there; run 'echo %llu > " BUDGET
		    "'",
		    budget, plural(refused), refused, plural(refused), example,
		    max(2 * budget, 65536ULL));
	else
		say(d, FINE, "budget", "user tables take %llu of %llu KiB",
		    (status_number(memory, "used") + 1023) / 1024, budget);
}

static void check_crashes(struct doctor *d)
{
	if (file_has(CRASH_STACKS, "Y"))
		say(d, FINE, "crashes",
		    "their stacks go to the kernel log; read it with 'dmesg | dwunwind symbolize'");
	else if (file_has(CRASH_STACKS, "N"))
		say(d, NOTE, "crashes",
		    "their stacks are not logged; to have them, run 'echo Y > " CRASH_STACKS
		    "'");
}

static int run_doctor(int argc, char **argv)
{
	struct doctor d = {
		.loaded = running_module_has("dwunwind", "uevent"),
		.device.fd = -1,
	};

	while (command_option(argc, argv) != -1)
		debug_dir = optarg;
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);

	check_kernel(&d);
	check_module(&d);
	check_lockdown(&d);
	check_hook(&d);
	check_tables(&d);
	check_budget(&d);
	check_permissions(&d);
	check_depth(&d);
	check_crashes(&d);
	device_close(&d.device);
	return d.nr_problems ? EXIT_FINDINGS : 0;
}

static const struct option options[] = {
	DEBUG_DIR_OPTION,
	END_OF_OPTIONS,
};

const struct command doctor_command = {
	.name = "doctor",
	.help = HELP_DOCTOR,
	.options = options,
	.run = run_doctor,
};
