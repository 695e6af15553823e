// SPDX-License-Identifier: GPL-2.0
/* Picks the subcommand, and parses its options. */
#include <errno.h>
#include <libelf.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "command.h"
#include "version.h"

#define MAX_OPTIONS 16

static const struct command *const commands[] = {
	&check_command, &doctor_command, &dump_command,	     &extract_command,
	&load_command,	&status_command, &symbolize_command, &verify_command,
};

static const struct command *current;

static void print_overview(FILE *out)
{
	fputs("Usage: dwunwind COMMAND [ARGUMENT...]\n"
	      "       dwunwind --help | --version\n\n"
	      "Checks DWARF call frame information (CFI), and serves the dwunwind module.\n\n"
	      "Commands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-11s%s\n", commands[i]->name,
			commands[i]->summary);
	fputs("\nRun 'dwunwind COMMAND --help' for a command's options.\n",
	      out);
}

static void print_help(const struct command *command)
{
	const struct command_option *o;

	printf("Usage: dwunwind %s [OPTION...]%s%s\n\n%s\nOptions:\n",
	       command->name, command->operands ? " " : "",
	       command->operands ?: "", command->description);
	for (o = command->options; o && o->name; o++) {
		int width = o->has_short ? printf("  -%c, ", o->key) :
					   printf("  ");

		width += printf("--%s%s%s", o->name, o->argument ? "=" : "",
				o->argument ?: "");

		printf("%*s%s\n", max(22 - width, 2), "", o->help);
	}
	printf("  %-20s%s\n\nExample:\n", "--help", "show this help");
	for (const char *line = command->example; *line;) {
		int length = strcspn(line, "\n");

		printf("  %.*s\n", length, line);
		line += length + !!line[length];
	}
}

void usage_error(const char *format, ...)
{
	char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	die("%s; see 'dwunwind %s%s--help'", text, current ? current->name : "",
	    current ? " " : "");
}

int command_option(int argc, char **argv)
{
	struct option table[MAX_OPTIONS + 2] = {
		{ "help", no_argument, NULL, 'h' },
	};
	const struct command_option *o = current->options;
	char letters[2 * MAX_OPTIONS + 3] = ":h";
	int key;

	for (int i = 0; o && o[i].name && i < MAX_OPTIONS; i++) {
		table[i + 1] = (struct option){ o[i].name, !!o[i].argument,
						NULL, o[i].key };
		if (o[i].has_short)
			sprintf(strchr(letters, 0), "%c%s", o[i].key,
				o[i].argument ? ":" : "");
	}

	key = getopt_long(argc, argv, letters, table, NULL);
	if (key == 'h') {
		print_help(current);
		exit(0);
	}
	if (key == ':')
		usage_error("%s needs a value", argv[optind - 1]);
	if (key == '?' && optopt && strncmp(argv[optind - 1], "--", 2))
		usage_error("unknown option -%c", optopt);
	if (key == '?')
		usage_error("unknown option %s", argv[optind - 1]);
	return key;
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	usage_error("unknown command '%s'", name);
}

static int run(int argc, char **argv)
{
	if (!argc) {
		print_overview(stderr);
		return EXIT_TROUBLE;
	}
	if (!strcmp(argv[0], "--version")) {
		puts("dwunwind " DWUNWIND_VERSION);
		return 0;
	}
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") ||
	    !strcmp(argv[0], "help")) {
		if (argc > 1)
			print_help(find_command(argv[1]));
		else
			print_overview(stdout);
		return 0;
	}
	current = find_command(argv[0]);
	return current->run(argc, argv);
}

/* Files are mapped, so this is how one that shrinks makes itself known. */
static void explain_sigbus(int signal)
{
	static const char text[] =
		"dwunwind: a file was cut short, or failed, while it was read; try again\n";

	(void)!write(STDERR_FILENO, text, sizeof(text) - 1);
	_exit(EXIT_TROUBLE);
}

int main(int argc, char **argv)
{
	int status;

	setvbuf(stderr, NULL, _IOLBF, 0);
	signal(SIGBUS, explain_sigbus);
	elf_version(EV_CURRENT);
	status = run(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %s", strerror(errno));
	return status;
}
