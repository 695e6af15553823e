// SPDX-License-Identifier: GPL-2.0
/* dwunwind verify: finds CFI that is well formed but wrong. */
#include <sys/wait.h>

#include "command.h"
#include "file/debugfile.h"
#include "trace.h"

static int run_verify(int argc, char **argv)
{
	struct totals totals = {};
	bool strict = false, hide_cfi = false;
	int key, status;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'D')
			debug_dir = optarg;
		hide_cfi |= key == 'H';
		strict |= key == 's';
	}
	if (optind == argc)
		usage_error("give a command to run, after --");
	if (!trace_command)
		die("verify runs only on x86-64");

	status = trace_command(argv + optind, hide_cfi, &totals);
	if (WIFSIGNALED(status))
		complain("%s was ended by signal %d (%s)", argv[optind],
			 WTERMSIG(status), strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status))
		complain("%s exited with status %d", argv[optind],
			 WEXITSTATUS(status));

	if (hide_cfi)
		printf("with CFI hidden, %llu stacks were right, %llu cut short and %llu wrong\n",
		       totals.outcomes[OUTCOME_RIGHT],
		       totals.outcomes[OUTCOME_CUT],
		       totals.outcomes[OUTCOME_WRONG]);
	printf("%zu error%s, %zu warning%s in %llu instructions, of which %llu had no caller to check\n",
	       totals.errors, plural(totals.errors), totals.warnings,
	       plural(totals.warnings), totals.instructions, totals.unchecked);
	return totals.errors || (strict && totals.warnings) ? EXIT_FINDINGS : 0;
}

static const struct option options[] = {
	{ "hide-cfi", no_argument, NULL, 'H' },
	{ "strict", no_argument, NULL, 's' },
	DEBUG_DIR_OPTION,
	END_OF_OPTIONS,
};

const struct command verify_command = {
	.name = "verify",
	.help = HELP_VERIFY,
	.options = options,
	.run = run_verify,
};
