/* SPDX-License-Identifier: GPL-2.0 */
/* A subcommand, and the one table behind its options and its --help. */
#ifndef TOOL_COMMAND_H
#define TOOL_COMMAND_H

#include "util.h"

/* --@name, or --@name=@argument. @key is any letter but 'h'. */
struct command_option {
	const char *name;
	int key;
	const char *argument;
	const char *help;
	bool has_short; /* -@key means the same */
};

/**
 * struct command - a subcommand
 * @name: as typed
 * @operands: what follows the options, such as "FILE..."
 * @summary: half a line
 * @description: whole lines of at most 78 columns
 * @options: optional; ends with an empty entry. --help is always there.
 * @example: whole lines
 * @run: gets the arguments from @name on, and returns the exit status
 */
struct command {
	const char *name;
	const char *operands;
	const char *summary;
	const char *description;
	const struct command_option *options;
	const char *example;
	int (*run)(int argc, char **argv);
};

extern const struct command check_command, doctor_command, dump_command;
extern const struct command extract_command, load_command, status_command;
extern const struct command symbolize_command, verify_command;

/*
 * As getopt_long(): returns the next option's key, with optarg set, or -1 with
 * the operands from optind on. --help and wrong options do not return.
 */
int command_option(int argc, char **argv);

/* Reports a wrong call, and exits. */
_Noreturn void usage_error(const char *format, ...) __printf(1, 2);

#endif /* TOOL_COMMAND_H */
