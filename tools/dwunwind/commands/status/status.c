// SPDX-License-Identifier: GPL-2.0
/* dwunwind status: how many stacks are whole, and what cut the others. */
#include "command.h"
#include "cuts.h"
#include "machine/device.h"
#include "interval.h"

#define CUTS_SHOWN 10

struct counter {
	const char *name;
	const char *meaning;
};

/* Why a walk ends early */
static const struct counter reasons[] = {
	{ "depth_limit", "deeper than the profiler asked for" },
	{ "no_table", "the code's file has no table" },
	{ "no_cfi", "no CFI there, and no caller found without it" },
	{ "bad_stack", "the stack could not be read" },
	{ "bad_rule", "a rule could not be evaluated" },
	{ "bad_pc", "a return address is outside code" },
	{ "no_progress", "the stack pointer did not advance" },
	{},
};

static const struct counter sources[] = {
	{ "dwarf", "from CFI" },
	{ "orc", "from a table made of the kernel's ORC" },
	{ "code", "from reading the machine code" },
	{ "frame_pointer", "from frame pointers" },
	{ "kernel_unwinder", "from the kernel's own unwinder" },
	{},
};

static u64 count_of(json_object *status, const char *group, const char *side,
		    const char *name)
{
	json_object *sides = json_object_object_get(status, group);

	return status_number(json_object_object_get(sides, side), name);
}

static u64 count_cut(json_object *status, const char *side)
{
	u64 sum = 0;

	for (const struct counter *r = reasons; r->name; r++)
		sum += count_of(status, "walks", side, r->name);
	return sum;
}

/* Returns the number of stacks. */
static u64 print_share(json_object *status, const char *title, const char *side)
{
	u64 whole = count_of(status, "walks", side, "complete");
	u64 all = whole + count_cut(status, side);
	/* Rounded down, so that 100% means all. */
	u64 per_mille = all ? 1000 * whole / all : 0;

	if (all)
		printf("%-15s%llu.%llu%% whole (%llu of %llu)\n", title,
		       per_mille / 10, per_mille % 10, whole, all);
	else
		printf("%-15snone\n", title);
	return all;
}

/* Leaves out the lines that would be all zeros. */
static void print_counters(json_object *status, const char *title,
			   const char *group, const struct counter *counters)
{
	for (const struct counter *c = counters; c->name; c++) {
		u64 user = count_of(status, group, "user", c->name);
		u64 kernel = count_of(status, group, "kernel", c->name);

		if (!user && !kernel)
			continue;
		if (title)
			printf("\n%-17s %10s %10s\n", title, "user", "kernel");
		title = NULL;
		printf("  %-15s %10llu %10llu  %s\n", c->name, user, kernel,
		       c->meaning);
	}
}

static void print_resources(json_object *status)
{
	json_object *cache = json_object_object_get(status, "cache");
	json_object *memory = json_object_object_get(status, "memory");
	u64 hits = status_number(cache, "hits");
	u64 lookups = hits + status_number(cache, "misses");

	printf("\nVersion:     %s\n", status_text(status, "version"));
	if (lookups)
		printf("Rule cache:  %.1f%% hits in %llu lookups\n",
		       100.0 * hits / lookups, lookups);
	printf("User tables: %llu of %llu KiB; %s\n",
	       (status_number(memory, "used") + 1023) / 1024,
	       status_number(memory, "budget") / 1024,
	       status_number(status, "tracking") ?
		       "following processes" :
		       "idle until someone collects callchains");
}

static void print_tables(json_object *status)
{
	json_object *tables = json_object_object_get(status, "tables");

	printf("\n%-8s %10s %10s %8s  %s\n", "Tables", "rows", "bytes",
	       "dropped", "name");
	for (size_t i = 0; i < json_object_array_length(tables); i++) {
		json_object *table = json_object_array_get_idx(tables, i);
		const char *error = status_text(table, "error");

		print_line("  %-6s %10llu %10llu %8llu  %s%s%s",
			   status_text(table, "kind"),
			   status_number(table, "rows"),
			   status_number(table, "bytes"),
			   status_number(table, "dropped"),
			   status_text(table, "name"), error ? ": " : "",
			   error ?: "");
	}
}

static void print_report(const struct device *device, bool verbose)
{
	json_object *status = device->status;
	u64 compat = status_number(json_object_object_get(status, "samples"),
				   "compat");
	u64 unsupported = status_number(
		json_object_object_get(status, "python"), "unsupported");
	u64 stacks = print_share(status, "User stacks:", "user");

	stacks += print_share(status, "Kernel stacks:", "kernel");
	if (compat)
		printf("%-15s%llu sample%s, whose stacks only frame pointers can give\n",
		       "32-bit tasks:", compat, plural(compat));
	if (unsupported)
		printf("%-15s%llu sample%s with only native frames: that version or build is not supported\n",
		       "Python:", unsupported, plural(unsupported));
	if (!stacks && !compat)
		puts("No profiler has asked for a stack. Try 'dwunwind status -- perf record -g -a sleep 5'.");
	/* Finding the names of functions can take a moment. */
	fflush(stdout);
	print_cuts(status,
		   count_cut(status, "user") -
			   count_of(status, "walks", "user", "depth_limit"),
		   verbose ? SIZE_MAX : CUTS_SHOWN);
	print_counters(status, "Why they were cut", "walks", reasons);
	print_counters(status, "Frames", "frames", sources);
	/* With a table made of ORC, loading the kernel's CFI gains little. */
	if (!device_table(device, NULL) &&
	    !status_number(json_object_object_get(status, "orc"),
			   "kernel_bytes"))
		puts("\nThe kernel has no table, and uses its own unwinder: run 'dwunwind load'.");
	if (verbose) {
		print_resources(status);
		print_tables(status);
	}
}

static void open_device(struct device *device)
{
	if (!device_open(device))
		die("%s", device->error);
}

/* Returns @command's exit status. */
static int measure(struct device *device, char **command, bool json)
{
	json_object *before = json_object_get(device->status);
	int status;

	/* The open device would keep the module from being removed. */
	device_close(device);
	status = run_and_wait(command, json);
	open_device(device);
	status_subtract(device->status, before);
	json_object_put(before);
	return status;
}

static int run_status(int argc, char **argv)
{
	bool json = false, verbose = false;
	struct device device;
	int key, status = 0;

	while ((key = command_option(argc, argv)) != -1) {
		json |= key == 'j';
		verbose |= key == 'v';
	}
	if (optind < argc && strcmp(argv[optind - 1], "--"))
		usage_error("put -- before a command such as '%s'",
			    argv[optind]);

	open_device(&device);
	if (optind < argc)
		status = measure(&device, argv + optind, json);
	if (json)
		json_print(device.status);
	else
		print_report(&device, verbose);
	device_close(&device);
	return status;
}

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	{ "verbose", no_argument, NULL, 'v' },
	END_OF_OPTIONS,
};

const struct command status_command = {
	.name = "status",
	.help = HELP_STATUS,
	.options = options,
	.letters = "v",
	.run = run_status,
};
