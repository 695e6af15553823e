// SPDX-License-Identifier: GPL-2.0
#include "interval.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "machine/device.h"

/* Unlike SIG_IGN, a handler is not passed on to the command. */
static void keep_waiting(int signal)
{
}

int run_and_wait(char **argv, bool quiet)
{
	posix_spawn_file_actions_t actions;
	int error, status = 0;
	pid_t pid;

	/* Ctrl-C is how a profiler is stopped, and the report must follow. */
	signal(SIGINT, keep_waiting);
	posix_spawn_file_actions_init(&actions);
	if (quiet)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO,
						 STDOUT_FILENO);
	error = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		die("cannot run %s: %s", argv[0], strerror(error));
	waitpid(pid, &status, 0);
	signal(SIGINT, SIG_DFL);
	return shell_status(status);
}

/* A cut's count can fall, when other places compete for its counter. */
static void subtract(json_object *now, json_object *before)
{
	u64 a = json_object_get_uint64(now), b = json_object_get_uint64(before);

	if (json_object_is_type(now, json_type_int)) {
		json_object_set_uint64(now, a - min(a, b));
	} else if (json_object_is_type(now, json_type_object)) {
		json_object_object_foreach(now, key, value)
			subtract(value, json_object_object_get(before, key));
	}
}

static bool same_place(json_object *a, json_object *b)
{
	return status_number(a, "offset") == status_number(b, "offset") &&
	       status_number(a, "inode") == status_number(b, "inode") &&
	       !strcmp(status_text(a, "reason"), status_text(b, "reason")) &&
	       !strcmp(status_text(a, "file"), status_text(b, "file"));
}

static int most_first(const void *left, const void *right)
{
	json_object *const *a = left, *const *b = right;

	return compare(status_number(*b, "count"), status_number(*a, "count"));
}

static void subtract_cuts(json_object *cuts, json_object *before)
{
	for (size_t i = json_object_array_length(cuts); i--;) {
		json_object *cut = json_object_array_get_idx(cuts, i);

		for (size_t j = 0; j < json_object_array_length(before); j++) {
			json_object *old = json_object_array_get_idx(before, j);

			if (same_place(cut, old))
				subtract(json_object_object_get(cut, "count"),
					 json_object_object_get(old, "count"));
		}
		if (!status_number(cut, "count"))
			json_object_array_del_idx(cuts, i, 1);
	}
	json_object_array_sort(cuts, most_first);
}

void status_subtract(json_object *status, json_object *before)
{
	json_object_object_foreach(status, key, value)
	{
		json_object *old = json_object_object_get(before, key);

		/* Sizes are levels, as the tables are, and stay. */
		if (!strcmp(key, "cuts"))
			subtract_cuts(value, old);
		else if (strcmp(key, "memory") && strcmp(key, "orc"))
			subtract(value, old);
	}
}
