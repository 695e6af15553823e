// SPDX-License-Identifier: GPL-2.0
/* dwunwind symbolize: reads stacks as source. */
#include <unistd.h>

#include "command.h"
#include "file/debugfile.h"
#include "frames.h"
#include "log.h"
#include "names/kernel.h"
#include "origin.h"
#include "output.h"
#include "output/formats.h"
#include "script.h"

/* With a @format, stacks are counted in @profile. */
static const struct format *format;
static struct profile profile = { .title = "Flame graph", .type = "samples" };
static bool returns;
static struct process *process;

static void take_text(const char *lines)
{
	if (!format)
		fputs(lines, stdout);
}

static bool has_gained(const struct sample *sample)
{
	for_each_frame(frame, sample)
		if (frame->name.source || frame->named_by_kallsyms)
			return true;
	return false;
}

static void count_sample(const struct sample *sample)
{
	if (sample->stray_line)
		die("line %zu is neither a frame nor a header, so the stacks cannot be counted; give the output of perf script, bpftrace or memleak",
		    sample->stray_line);
	if (sample->in_bytes) {
		profile.type = "leaked";
		profile.unit = "bytes";
	}
	output_count(&profile, sample);
}

static void put_sample(const struct sample *sample)
{
	static bool follows;

	if (format) {
		count_sample(sample);
		return;
	}
	if (sample->text && !has_gained(sample)) {
		take_text(sample->text);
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
	if (!format)
		print_line("%s", line);
}

static void read_script(const char *path)
{
	const struct script_reader reader = {
		.sample = take_sample,
		.text = take_text,
		.log = format ? NULL : log_print,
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
	struct process *opened = process_open(parse_pid(text));

	if (!opened)
		die("cannot read the mappings of process %s: %m", text);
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

static int run_symbolize(int argc, char **argv)
{
	const char **files = xcalloc(argc, sizeof(*files));
	const char *input = NULL, *output = NULL;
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
		else if (key == 'o')
			output = optarg;
		else if (key == 'f' || key == 'l')
			format = &folded_format;
		profile.shows_lines |= key == 'l';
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

	if (output)
		format = format_for(output);
	allow_many_files();
	use_debuginfod = true;
	source_skips_lines = format && !format->has_lines &&
			     !profile.shows_lines;
	for (size_t i = 0; i < nr_files; i++)
		object_add_file(files[i]);
	free(files);
	if (optind < argc)
		read_operands(argv + optind);
	else
		read_script(input && strcmp(input, "-") ? input : NULL);
	output_finish(&profile);
	if (output)
		format_save(format, &profile, output);
	else if (format)
		format->write(&profile, stdout);
	return 0;
}

static const struct option options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "output", required_argument, NULL, 'o' },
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
	.letters = "i:o:e:p:",
	.run = run_symbolize,
};
