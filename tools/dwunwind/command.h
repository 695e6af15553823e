/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A subcommand. Its reference text is help/NAME.txt, from which come --help,
 * the man page and the manual. The build turns that into HELP_NAME.
 */
#ifndef TOOL_COMMAND_H
#define TOOL_COMMAND_H

#include <sys/types.h>

#include "help.h"
#include "util.h"

/**
 * struct command - a subcommand
 * @name: as typed
 * @help: what --help prints. Its third line is a summary.
 * @options: for getopt_long(), ending in END_OF_OPTIONS, which is --help
 * @letters: the options that have a short form, as for getopt(); may be NULL
 * @takes_command: options end at the first operand, as those after it are its own
 * @run: gets the arguments from @name on, and returns the exit status
 */
struct command {
	const char *name;
	const char *help;
	const struct option *options;
	const char *letters;
	bool takes_command;
	int (*run)(int argc, char **argv);
};

/* clang-format off */
#define END_OF_OPTIONS { "help", no_argument, NULL, 'h' }
/* clang-format on */

extern const struct command check_command, cost_command, doctor_command;
extern const struct command dump_command, profile_command;
extern const struct command extract_command, load_command, stack_command;
extern const struct command status_command, symbolize_command, verify_command;

/*
 * As getopt_long(): returns the next option's key, with optarg set, or -1 with
 * the operands from optind on. --help and wrong options do not return.
 */
int command_option(int argc, char **argv);

/* Exits unless @text is a process ID. */
pid_t parse_pid(const char *text);

/* Reports a wrong call, and exits. */
_Noreturn void usage_error(const char *format, ...) __printf(1, 2);

#endif /* TOOL_COMMAND_H */
