// SPDX-License-Identifier: GPL-2.0
#include "targets.h"

#include "dict.h"

static bool add_process(struct targets *targets, pid_t pid)
{
	struct target target = { pid };
	pid_t *tids = list_ids(pid);

	if (!tids)
		return false;
	for (size_t i = 0; tids[i]; i++) {
		pid_t tid = tids[i];
		char state = thread_state(tid);

		if (state && (state == 'D' || !targets->blocked))
			*array_add(target.threads, target.nr_threads) =
				(struct thread){ tid, state, thread_name(tid) };
	}
	free(tids);
	if (target.nr_threads) {
		target.name = thread_name(pid);
		*array_add(targets->all, targets->count) = target;
	}
	return true;
}

bool targets_add(struct targets *targets, pid_t tid)
{
	static struct dict added;
	pid_t pid = thread_number(tid, "\nTgid:");

	if (pid < 0)
		return false;
	if (dict_find(&added, &pid, sizeof(pid)))
		return true;
	dict_add(&added, &pid, sizeof(pid), 0);
	return add_process(targets, pid);
}

void targets_add_all(struct targets *targets)
{
	pid_t *pids = list_ids(0);

	if (!pids)
		die("/proc: %m");
	for (size_t i = 0; pids[i]; i++)
		add_process(targets, pids[i]);
	free(pids);
}
