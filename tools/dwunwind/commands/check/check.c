// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "command.h"
#include "file/debugfile.h"
#include "findings.h"

/* Leaves room for the count on a line of 80 columns */
#define PROGRESS_NAME_BYTES 50

struct settings {
	bool code;
	bool json;
	bool strict;
	bool progress;
};

static void show_progress(const char *path, int number, int total)
{
	char *name = escape_text(path);
	size_t length = strlen(name);

	fflush(stdout);
	fprintf(stderr, "checking %d/%d %s", number, total,
		name + length - min_t(size_t, length, PROGRESS_NAME_BYTES));
	fflush(stderr);
	free(name);
}

static void erase_progress(void)
{
	fputs("\r\033[K", stderr);
	fflush(stderr);
}

static void examine(struct report *report, bool code)
{
	const struct binary *b = report->binary;
	struct fde_list sound[ARRAY_SIZE(b->cfi)] = {};

	if (b->kind == BINARY_PROGRAM)
		check_index(report);
	check_tables(report);
	for (size_t i = 0; i < b->nr_cfi; i++) {
		check_rules(report, &b->cfi[i], &sound[i]);
		if (code)
			check_code(report, &b->cfi[i], &sound[i]);
	}
	check_coverage(report, sound);
	for (size_t i = 0; i < b->nr_cfi; i++)
		free(sound[i].items);
}

static void print_json(struct report *report, const char *path, bool readable)
{
	json_object *object = must(json_object_new_object());

	json_add_text(object, "file", path);
	json_add_text(object, "unreadable",
		      readable ? NULL : report->binary->file.error);
	if (readable)
		report_to_json(report, object);
	json_print(object);
	json_object_put(object);
}

static int check_file(const struct settings *settings, const char *path)
{
	struct binary binary;
	struct report report = { .binary = &binary };
	bool readable = binary_open(&binary, path);
	int status;

	if (readable && settings->code && binary.nr_code && !binary.code->bytes)
		readable = elf_file_fail(
			&binary.file,
			"holds no instructions; give --code the file that runs");
	status = readable ? 0 : EXIT_TROUBLE;
	if (readable)
		examine(&report, settings->code);
	if (report_errors(&report) ||
	    (settings->strict && report_warnings(&report)))
		status = EXIT_FINDINGS;

	if (settings->progress)
		erase_progress();
	if (!readable)
		complain("%s: %s", path, binary.file.error);
	if (settings->json)
		print_json(&report, path, readable);
	else if (readable)
		report_print(&report);
	report_deinit(&report);
	binary_close(&binary);
	return status;
}

static int run_check(int argc, char **argv)
{
	struct settings settings = { .progress = isatty(STDERR_FILENO) };
	int key, status = 0;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'c')
			settings.code = true;
		else if (key == 'j')
			settings.json = true;
		else if (key == 's')
			settings.strict = true;
		else
			debug_dir = optarg;
	}
	if (optind == argc)
		usage_error("no file to check");

	/* Each file's object is printed and freed, however many there are. */
	if (settings.json)
		puts("{ \"files\": [");
	for (int i = optind; i < argc; i++) {
		if (settings.json && i > optind)
			puts(",");
		if (settings.progress)
			show_progress(argv[i], i - optind + 1, argc - optind);
		status = max(status, check_file(&settings, argv[i]));
	}
	if (settings.json)
		puts("] }");
	return status;
}

static const struct option options[] = {
	{ "code", no_argument, NULL, 'c' },
	{ "json", no_argument, NULL, 'j' },
	{ "strict", no_argument, NULL, 's' },
	DEBUG_DIR_OPTION,
	END_OF_OPTIONS,
};

const struct command check_command = {
	.name = "check",
	.help = HELP_CHECK,
	.options = options,
	.run = run_check,
};
