// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"
#include "excerpt.h"
#include "file/debugfile.h"
#include "output/atomic.h"

static bool is_directory(const char *path)
{
	struct stat st;

	return !stat(path, &st) && S_ISDIR(st.st_mode);
}

/* Renaming over these would destroy something that the user still wants. */
static const char *refuse_output(const struct binary *b, const char *path)
{
	const char *const inputs[2] = { b->file.path, b->debug.path };
	struct stat in, out;

	if (stat(path, &out))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		if (inputs[i] && !stat(inputs[i], &in) &&
		    in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			return "it is the input; name another file or directory";
	return NULL;
}

struct excerpt {
	const struct binary *binary;
	const struct request *request;
};

static const char *fill(int fd, void *ctx)
{
	const struct excerpt *excerpt = ctx;

	return excerpt_write(fd, excerpt->binary, excerpt->request);
}

/* In a directory, the names are those that load looks for. */
static char *output_path(const struct binary *b, const char *output)
{
	if (!is_directory(output))
		return xstrdup(output);
	if (b->kind == BINARY_VMLINUX)
		return xasprintf("%s/vmlinux", output);
	return strchr(b->module, '/') ?
		       NULL :
		       xasprintf("%s/%s.ko", output, b->module);
}

static bool write_output(struct binary *b, const struct request *request,
			 const char *output)
{
	char *path = output_path(b, output);
	const char *error;
	struct stat st;

	if (!path)
		return elf_file_fail(
			&b->file,
			"the module's name is no file name; name the output file");
	error = refuse_output(b, path) ?:
					 write_atomically(path, fill,
							  &(struct excerpt){ b, request });
	if (error)
		elf_file_fail(&b->file, "cannot write %s: %s", path, error);
	else if (!stat(path, &st))
		print_line("%s: %u rows in %llu bytes, from %s", path,
			   request->nr_rows, (u64)st.st_size, b->file.path);
	if (!error && request->nr_dropped)
		complain(
			"%s: the module will drop %u bad record%s; see 'dwunwind check'",
			b->file.path, request->nr_dropped,
			plural(request->nr_dropped));
	free(path);
	return !error;
}

static bool extract_file(const char *path, const char *output)
{
	struct request request = {};
	struct binary b;
	bool done = binary_open(&b, path) && request_init(&request, &b, true) &&
		    write_output(&b, &request, output);

	if (!done)
		complain("%s: %s", path, b.file.error);
	request_deinit(&request);
	binary_close(&b);
	return done;
}

static int run_extract(int argc, char **argv)
{
	const char *output = NULL;
	int key, status = 0;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'o')
			output = optarg;
		else
			debug_dir = optarg;
	}
	if (!output && argc - optind >= 2)
		output = argv[--argc];
	if (!output || optind == argc)
		usage_error("give a debug file and where to write");
	if (argc - optind > 1 && !is_directory(output))
		usage_error("for several files, '%s' must be a directory",
			    output);

	for (int i = optind; i < argc; i++)
		if (!extract_file(argv[i], output))
			status = EXIT_TROUBLE;
	return status;
}

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	DEBUG_DIR_OPTION,
	END_OF_OPTIONS,
};

const struct command extract_command = {
	.name = "extract",
	.help = HELP_EXTRACT,
	.options = options,
	.letters = "o:",
	.run = run_extract,
};
