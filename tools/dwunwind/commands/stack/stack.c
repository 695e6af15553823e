// SPDX-License-Identifier: GPL-2.0
/* dwunwind stack: where each thread of a process waits. */
#include <sys/uio.h>
#include <unistd.h>

#include "command.h"
#include "dict.h"
#include "file/debugfile.h"
#include "frames.h"
#include "look.h"
#include "machine/device.h"
#include "print.h"
#include "workers.h"

static int status;

static void copy_member(json_object *to, json_object *from, const char *key)
{
	json_add(to, key, json_object_get(json_object_object_get(from, key)));
}

/* The kernel's names are looked up here, so its debug file is read only once. */
static json_object *add_stack(json_object *stacks, json_object *seen)
{
	json_object *user = json_object_object_get(seen, "frames");
	json_object *stack = json_add_object(stacks, NULL), *frames;

	json_add_array(stack, "threads");
	copy_member(stack, seen, "state");
	frames = json_add_array(stack, "frames");
	frames_add_kernel(frames, status_text(seen, "kernel"));
	for (size_t i = 0; i < json_object_array_length(user); i++)
		json_add(frames, NULL,
			 json_object_get(json_object_array_get_idx(user, i)));
	json_add(stack, "kernel_complete",
		 must(json_object_new_boolean(
			 status_number(seen, "kernel_complete"))));
	copy_member(stack, seen, "end");
	copy_member(stack, seen, "reason");
	copy_member(stack, seen, "note");
	if (status_text(seen, "reason"))
		status = max(status, EXIT_FINDINGS);
	return stack;
}

/* Returns the element of @stacks that @thread belongs in, or NULL if none. */
static json_object *find_group(json_object *stacks, const struct thread *thread,
			       bool blocked)
{
	static struct dict groups;
	const void *key[] = { stacks, thread->stack };
	json_object **group = dict_find(&groups, key, sizeof(key)), *seen;
	const char *state;

	if (group)
		return *group;
	seen = thread->stack ? json_tokener_parse(thread->stack) : NULL;
	if (!seen) {
		complain("thread %d cannot be read: every try failed",
			 thread->tid);
		status = max(status, EXIT_FINDINGS);
		return NULL;
	}
	group = dict_add(&groups, key, sizeof(key), sizeof(*group));
	/* Since it was listed, it may have gone, or woken up. */
	state = status_text(seen, "state");
	if (blocked ? *state == 'D' : *state)
		*group = add_stack(stacks, seen);
	json_object_put(seen);
	return *group;
}

static void add_process(json_object *processes, const struct target *target,
			bool blocked)
{
	json_object *stacks = must(json_object_new_array()), *process;

	for (size_t i = 0; i < target->nr_threads; i++) {
		const struct thread *thread = &target->threads[i];
		json_object *group = find_group(stacks, thread, blocked),
			    *entry;

		if (!group)
			continue;
		entry = json_add_object(
			json_object_object_get(group, "threads"), NULL);
		json_add_number(entry, "tid", thread->tid);
		json_add_text(entry, "name", thread->name);
	}
	if (!json_object_array_length(stacks)) {
		if (!blocked) {
			complain("process %d has no thread left", target->pid);
			status = EXIT_TROUBLE;
		}
		return;
	}
	process = json_add_object(processes, NULL);
	json_add_number(process, "pid", target->pid);
	json_add_text(process, "name", target->name);
	json_add(process, "stacks", stacks);
}

static void print_report(const struct targets *targets, bool json)
{
	json_object *root = must(json_object_new_object());
	json_object *processes = json_add_array(root, "processes");
	size_t count;

	for (size_t i = 0; i < targets->count; i++)
		add_process(processes, &targets->all[i], targets->blocked);
	if (json) {
		json_print(root);
		return;
	}
	count = json_object_array_length(processes);
	for (size_t i = 0; i < count; i++) {
		if (i)
			putchar('\n');
		print_process(json_object_array_get_idx(processes, i));
	}
	if (!count && targets->blocked && !status)
		puts("No thread is in state D.");
}

static void check_machine(void)
{
	struct device device;

	insist_on_own_proc();
	if (!device_open(&device))
		die("%s", device.error);
	device_close(&device);
	if (process_vm_readv(getpid(), NULL, 0, NULL, 0, 0)) {
		complain(
			"process_vm_readv: %m; user stacks need CONFIG_CROSS_MEMORY_ATTACH");
		status = EXIT_FINDINGS;
	}
}

static int run_stack(int argc, char **argv)
{
	struct targets targets = {};
	bool json = false;
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'D')
			debug_dir = optarg;
		targets.blocked |= key == 'b';
		json |= key == 'j';
	}
	if (optind == argc && !targets.blocked)
		usage_error("give a process ID, or --blocked");
	for (int i = optind; i < argc; i++)
		parse_pid(argv[i]);
	check_machine();
	use_debuginfod = true;

	if (optind == argc)
		targets_add_all(&targets);
	for (int i = optind; i < argc; i++) {
		if (targets_add(&targets, parse_pid(argv[i])))
			continue;
		complain("process %s: %m", argv[i]);
		status = EXIT_TROUBLE;
	}
	workers_run(&targets, look_at);
	print_report(&targets, json);
	return status;
}

static const struct option options[] = {
	{ "blocked", no_argument, NULL, 'b' },
	{ "json", no_argument, NULL, 'j' },
	DEBUG_DIR_OPTION,
	END_OF_OPTIONS,
};

const struct command stack_command = {
	.name = "stack",
	.help = HELP_STACK,
	.options = options,
	.run = run_stack,
};
