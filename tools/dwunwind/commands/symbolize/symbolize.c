// SPDX-License-Identifier: GPL-2.0
/* dwunwind symbolize: reads stacks as source. */
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

#include "command.h"
#include "file/debugfile.h"
#include "frames.h"
#include "names/kernel.h"
#include "origin.h"
#include "output.h"
#include "script.h"

static bool folded, lines, returns;
static struct process *process;

static void put_sample(const struct sample *sample)
{
	static bool follows;

	if (folded) {
		output_fold(sample, lines);
		return;
	}
	/* As from perf, so that no reader takes the text for double-spaced. */
	if (follows)
		puts("\n");
	output_script(sample);
	follows = !sample->header;
}

static void take_sample(struct sample *sample)
{
	sample->process = process;
	resolve_sample(sample, returns);
	put_sample(sample);
}

static void take_comment(const char *line)
{
	char release[65];

	if (sscanf(line, "# os release : %64s", release) == 1)
		kernel_set_release(release);
	if (!folded)
		print_line("%s", line);
}

static void read_script(const char *path)
{
	static const struct script_reader reader = {
		.sample = take_sample,
		.comment = take_comment,
		.record = origin_add_record,
		.build_id = origin_add_build_id,
	};
	static char buffer[1 << 16];
	const char *name = path ?: "standard input";
	FILE *in = path ? fopen(path, "re") : stdin;

	if (!in)
		die("%s: %m", path);
	if (!path && isatty(STDIN_FILENO))
		usage_error("give addresses, or pipe 'perf script' in");
	setvbuf(in, buffer, _IOFBF, sizeof(buffer));
	if (!script_read(in, name, &reader))
		die("%s has no addresses; give the output of 'perf script', with its ip field",
		    name);
}

/* A bare word is the start of a function. */
static const struct frame *parse_operand(const char *text)
{
	char *start = xasprintf("%s+0", text);
	const struct frame *frame = frame_parse(text) ?: frame_parse(start);

	free(start);
	if (strchr(text, '/') && !strchr(text, '+'))
		usage_error("'%s' is not an address or a file", text);
	if (!frame)
		usage_error("'%s' is not an address or a symbol", text);
	return frame;
}

static void read_operands(char **operands)
{
	struct sample sample = { .weight = 1, .process = process };

	for (size_t i = 0; operands[i]; i++)
		*array_add(sample.frames, sample.nr_frames) =
			*parse_operand(operands[i]);
	resolve_sample(&sample, returns);
	/* It may be a mistyped file's name, which must not pass for a stack. */
	for (size_t i = 0; operands[i]; i++)
		if (!sample.frames[i].image && !frame_parse(operands[i]))
			usage_error(
				"'%s' is neither a file nor a symbol that can be found",
				operands[i]);
	put_sample(&sample);
	free(sample.frames);
}

static struct process *open_process(const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);
	struct process *opened;

	if (*end || pid <= 0 || pid > INT_MAX)
		usage_error("'%s' is not a process ID", text);
	opened = process_open(pid);
	if (!opened)
		die("cannot read the mappings of process %ld: %m", pid);
	return opened;
}

/* "main" may be both a symbol and the program that has it. */
static bool is_saved_text(const char *operand)
{
	struct elf_file file;

	if (!elf_file_open(&file, operand))
		return !strcmp(operand, "-") || !access(operand, F_OK);
	elf_file_close(&file);
	return false;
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
			process = open_process(optarg);
		else if (key == 'i')
			input = optarg;
		else if (key == 'D')
			debug_dir = optarg;
		folded |= key == 'f' || key == 'l';
		lines |= key == 'l';
		returns |= key == 'r';
	}
	/* As in "dump FILE ADDRESS", and "cat TEXT" */
	if (!nr_files && optind < argc && (input || optind + 1 < argc) &&
	    !access(argv[optind], F_OK))
		files[nr_files++] = argv[optind++];
	if (!input && optind + 1 == argc &&
	    (is_saved_text(argv[optind]) ||
	     (!nr_files && !access(argv[optind], F_OK))))
		input = argv[optind++];
	if (input && optind < argc)
		usage_error("give addresses or --input, not both");

	allow_many_files();
	use_debuginfod = true;
	source_skips_lines = folded && !lines;
	for (size_t i = 0; i < nr_files; i++)
		object_add_file(files[i]);
	free(files);
	if (optind < argc)
		read_operands(argv + optind);
	else
		read_script(input && strcmp(input, "-") ? input : NULL);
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
