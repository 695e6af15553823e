// SPDX-License-Identifier: GPL-2.0
/* dwunwind symbolize: reads stacks as source. */
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "command.h"
#include "file/debugfile.h"
#include "locate.h"
#include "object.h"
#include "output.h"
#include "script.h"

static bool folded, lines, returns;

static void take_sample(struct sample *sample)
{
	static bool follows;

	resolve_sample(sample, returns);
	if (folded) {
		output_fold(sample, lines);
		return;
	}
	if (follows)
		putchar('\n');
	output_script(sample);
	follows = !sample->header;
}

static void take_comment(const char *line)
{
	char release[65];

	if (sscanf(line, "# os release : %64s", release) == 1)
		object_set_release(release);
	if (!folded)
		print_line("%s", line);
}

static void read_script(const char *path)
{
	static const struct script_reader reader = {
		.sample = take_sample,
		.comment = take_comment,
		.record = locate_add_record,
	};
	const char *name = path ?: "standard input";
	FILE *in = path ? fopen(path, "re") : stdin;

	if (!in)
		die("%s: %m", path);
	if (!path && isatty(STDIN_FILENO))
		usage_error("give addresses, or pipe 'perf script' in");
	if (!script_read(in, name, &reader))
		die("%s has no addresses; give the output of 'perf script', with its ip field",
		    name);
}

static void read_operands(char **operands)
{
	struct sample sample = { .weight = 1 };

	for (; *operands; operands++) {
		char *start = xasprintf("%s+0", *operands);

		if (strchr(*operands, '/') && !strchr(*operands, '+'))
			usage_error("'%s' is not an address or a file",
				    *operands);
		if (!script_add_frame(&sample, *operands) &&
		    !script_add_frame(&sample, start))
			usage_error("'%s' is not an address or a symbol",
				    *operands);
		free(start);
	}
	take_sample(&sample);
}

static pid_t parse_pid(const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);

	if (*end || pid <= 0 || pid > INT_MAX)
		usage_error("'%s' is not a process ID", text);
	return pid;
}

/* A recording of a whole machine can name more files than the soft limit. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int run_symbolize(int argc, char **argv)
{
	const char **files = xcalloc(argc, sizeof(*files));
	const char *input = NULL;
	size_t nr_files = 0;
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'e')
			files[nr_files++] = optarg;
		else if (key == 'p')
			locate_add_process(parse_pid(optarg));
		else if (key == 'i')
			input = strcmp(optarg, "-") ? optarg : NULL;
		else if (key == 'D')
			debug_dir = optarg;
		folded |= key == 'f' || key == 'l';
		lines |= key == 'l';
		returns |= key == 'r';
	}
	/* As in "dump FILE ADDRESS", and "cat TEXT" */
	if (!nr_files && optind < argc && !access(argv[optind], F_OK)) {
		if (input || optind + 1 < argc)
			files[nr_files++] = argv[optind++];
		else
			input = argv[optind++];
	}
	if (input && optind < argc)
		usage_error("give addresses or --input, not both");

	allow_many_files();
	for (size_t i = 0; i < nr_files; i++)
		object_add_file(files[i]);
	free(files);
	if (optind < argc)
		read_operands(argv + optind);
	else
		read_script(input);
	output_folded();
	return 0;
}

static const struct option options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "file", required_argument, NULL, 'e' },
	{ "pid", required_argument, NULL, 'p' },
	{ "returns", no_argument, NULL, 'r' },
	{ "folded", no_argument, NULL, 'f' },
	{ "lines", no_argument, NULL, 'l' },
	DEBUG_DIR_OPTION,
	END_OF_OPTIONS,
};

const struct command symbolize_command = {
	.name = "symbolize",
	.help = HELP_SYMBOLIZE,
	.options = options,
	.letters = "i:e:p:",
	.run = run_symbolize,
};
