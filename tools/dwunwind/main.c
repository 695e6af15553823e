// SPDX-License-Identifier: GPL-2.0
/* Picks the subcommand, and parses its options. */
#include <errno.h>
#include <libelf.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "command.h"
#include "version.h"

#define MAX_OPTIONS 16

static const struct command *const commands[] = {
	&check_command,	  &cost_command,      &doctor_command,	&dump_command,
	&extract_command, &load_command,      &profile_command, &stack_command,
	&status_command,  &symbolize_command, &verify_command,
};

static const struct command *current;

static void print_overview(FILE *out)
{
	fputs(HELP_DWUNWIND "\nCommands:\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *summary = strstr(commands[i]->help, "\n\n") + 2;

		fprintf(out, "  %-11s%.*s\n", commands[i]->name,
			(int)strcspn(summary, "\n"), summary);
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

pid_t parse_pid(const char *text)
{
	char *end;
	long pid = strtol(text, &end, 10);

	if (*end || pid <= 0 || pid > INT_MAX)
		usage_error("'%s' is not a process ID", text);
	return pid;
}

int command_option(int argc, char **argv)
{
	struct option options[MAX_OPTIONS + 1] = { current->options[0] };
	char letters[32];
	int key;

	for (int i = 1; i < MAX_OPTIONS && options[i - 1].val != 'h'; i++)
		options[i] = current->options[i];
	snprintf(letters, sizeof(letters), "%s:h%s",
		 current->takes_command ? "+" : "", current->letters ?: "");
	key = getopt_long(argc, argv, letters, options, NULL);
	if (key == 'h') {
		fputs(current->help, stdout);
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
			fputs(find_command(argv[1])->help, stdout);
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
