// SPDX-License-Identifier: GPL-2.0
#include "command.h"
#include "device.h"

#define CUTS_SHOWN 10

/* Why a walk ends, in the order shown. */
static const struct {
	const char *name;
	const char *meaning;
} reasons[] = {
	{ "complete", "reached the outermost frame" },
	{ "depth_limit", "raise kernel.perf_event_max_stack" },
	{ "no_table", "the code has no table, or not yet" },
	{ "no_cfi", "no CFI at that address, and no fallback" },
	{ "bad_stack", "the stack could not be read" },
	{ "bad_rule", "a rule could not be evaluated" },
	{ "bad_pc", "a return address is outside code" },
	{ "no_progress", "the stack pointer did not advance" },
};

static void print_counts(json_object *status, const char *group,
			 const char *key, const char *meaning)
{
	json_object *counts = json_object_object_get(status, group);
	u64 kernel =
		status_number(json_object_object_get(counts, "kernel"), key);
	u64 user = status_number(json_object_object_get(counts, "user"), key);

	printf("  %-12s %12llu %12llu%s%s\n", key, kernel, user,
	       kernel || user ? "  " : "", kernel || user ? meaning : "");
}

static void print_statistics(json_object *status)
{
	json_object *cache = json_object_object_get(status, "cache");
	json_object *memory = json_object_object_get(status, "memory");
	u64 hits = status_number(cache, "hits");
	u64 lookups = hits + status_number(cache, "misses");

	printf("\n%-14s %12s %12s\n", "Frames", "kernel", "user");
	print_counts(status, "frames", "dwarf", "from CFI");
	print_counts(status, "frames", "fallback",
		     "from ORC, frame pointers or a checked guess");
	printf("\n%-14s %12s %12s\n", "Walks", "kernel", "user");
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		print_counts(status, "walks", reasons[i].name,
			     reasons[i].meaning);

	putchar('\n');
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

static void print_tables(const struct device *device)
{
	json_object *tables = json_object_object_get(device->status, "tables");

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
	if (!device_table(device, NULL))
		puts("  The kernel has no table, and uses its own unwinder: run 'dwunwind load'.");
}

static void print_cuts(json_object *cuts)
{
	size_t count = json_object_array_length(cuts);

	if (!count)
		return;
	printf("\nWhere stacks were cut most often\n%12s  %-12s %s\n", "walks",
	       "reason", "file+offset");
	for (size_t i = 0; i < min_t(size_t, count, CUTS_SHOWN); i++) {
		json_object *cut = json_object_array_get_idx(cuts, i);

		print_line("%12llu  %-12s %s+0x%llx",
			   status_number(cut, "count"),
			   status_text(cut, "reason"), status_text(cut, "file"),
			   status_number(cut, "offset"));
	}
	if (count > CUTS_SHOWN)
		printf("  --json lists %zu more.\n", count - CUTS_SHOWN);
	puts("  'dwunwind dump FILE +OFFSET' shows the function and its rule there.");
}

static int run_status(int argc, char **argv)
{
	struct device device;
	bool json = false;

	while (command_option(argc, argv) != -1)
		json = true;
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
	if (!device_open(&device))
		die("%s", device.error);

	if (json) {
		json_print(device.status);
	} else {
		printf("dwunwind %s\n", status_text(device.status, "version"));
		print_tables(&device);
		print_statistics(device.status);
		print_cuts(json_object_object_get(device.status, "cuts"));
	}
	device_close(&device);
	return 0;
}

static const struct option options[] = {
	{ "json", no_argument, NULL, 'j' },
	END_OF_OPTIONS,
};

const struct command status_command = {
	.name = "status",
	.help = HELP_STATUS,
	.options = options,
	.run = run_status,
};
