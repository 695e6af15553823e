// SPDX-License-Identifier: GPL-2.0
#include "count.h"

#include <dwunwind_marks.h>
#include <unistd.h>

#include "machine/device.h"
#include "names/functions.h"
#include "names/names.h"
#include "tasks.h"

#define STEP_BITS 14
#define NS_PER_US 1000

struct tally tally;

/*
 * A step from a caller's node to the callee's, as it was last taken. This saves
 * the search for the mapping, the location and the node. @meaning is the task's
 * version, or 0 in the kernel, plus 1 if the address is exact.
 */
static struct step {
	u64 address;
	u32 caller;
	u32 meaning;
	u32 callee;
} steps[1 << STEP_BITS];

/* A thread that is off its CPU, if @node is set */
struct wait {
	u32 node;
	u64 since;
};

/* A callchain's entries, innermost first, less those that divide them */
struct chain {
	const u64 *kernel;
	size_t nr_kernel;
	const u64 *user;
	size_t nr_user;
	enum dwu_end end;
};

static const struct events *events;
static struct dict waits;
static u32 kernel_object, python_object;
static pid_t own_pid;

void count_start(const struct events *sampled)
{
	events = sampled;
	own_pid = getpid();
	kernel_object = profile_object(
		&tally.profile, intern_text(KERNEL_OBJECT), NULL, CODE_KERNEL);
	python_object = profile_object(&tally.profile,
				       intern_text(PYTHON_OBJECT), NULL,
				       CODE_INTERPRETED);
	tally.knows_functions = !device_ask(DWUNWIND_IOC_WANT_FUNCTIONS, NULL);
}

static struct chain split(const struct sample_record *r)
{
	const u64 *at = r->entries, *end = at + r->nr;
	struct chain c = {};

	if (at < end && *at == PERF_CONTEXT_KERNEL) {
		for (c.kernel = ++at; at < end && *at < PERF_CONTEXT_MAX;)
			at++;
		c.nr_kernel = at - c.kernel;
	}
	if (at < end && *at == PERF_CONTEXT_USER) {
		c.user = ++at;
		if (at < end && end[-1] - DWUNWIND_MARK_END < DWU_NR_ENDS)
			c.end = *--end - DWUNWIND_MARK_END;
		c.nr_user = end - at;
	}
	/* This is known without a mark, for which there may have been no room. */
	if (!c.end && c.nr_kernel + c.nr_user >= events->depth)
		c.end = DWU_END_DEPTH_LIMIT;
	return c;
}

static u32 add_label(u32 caller, const char *text)
{
	return profile_node(&tally.profile, caller,
			    profile_label(&tally.profile, text));
}

static u32 root_of(struct task *task, const struct chain *c)
{
	static const char *cuts[DWU_NR_ENDS];

	/* Those in another PID namespace have the ID 0 too. */
	if (!task->pid && !c->user)
		return add_label(0, intern_text(IDLE_TASK));
	if (!task->root)
		task->root = add_label(0, task->name);
	if (c->end <= DWU_END_COMPLETE)
		return task->root;
	if (!cuts[c->end])
		cuts[c->end] = intern_taken(
			xasprintf("[cut: %s]", dwu_end_name(c->end)));
	return add_label(task->root, cuts[c->end]);
}

/* The module may drop a name once it has newer ones, so it is asked at once. */
static u32 function_location(struct profile *p, u64 mark)
{
	if (!tally.knows_functions)
		return 0;
	source_of_mark(mark);
	return profile_location(p, python_object, mark, 0);
}

/* Adds @entries, outermost first. @task is NULL for the kernel's. */
static u32 add_frames(u32 node, struct task *task, const u64 *entries,
		      size_t count, bool has_leaf)
{
	struct profile *p = &tally.profile;

	while (count--) {
		u64 address = entries[count];
		u32 meaning = (task ? task->version : 0) | !count, location;
		struct step *step =
			&steps[(address + ((u64)node << 32) + meaning) *
				       0x9e3779b97f4a7c15 >>
			       (64 - STEP_BITS)];

		if (step->address != address || step->caller != node ||
		    step->meaning != meaning) {
			if (!task)
				location = profile_location(p, kernel_object,
							    address, !count);
			else if (is_function_mark(address))
				location = function_location(p, address);
			else
				location = task_location(p, task, address,
							 !count,
							 has_leaf && !count);
			*step = (struct step){ address, node, meaning,
					       profile_node(p, node,
							    location) };
		}
		node = step->callee;
	}
	return node;
}

static struct wait *wait_of(pid_t tid)
{
	return dict_find(&waits, &tid, sizeof(tid));
}

static void take_sample(const struct sample_record *r)
{
	struct chain c = split(r);
	struct task *task;
	struct wait *wait;
	u32 node;

	/* Kernel threads wait for work, and one that has exited never comes back. */
	if (events->off_cpu &&
	    (!c.user || r->stamp.pid <= 0 || r->stamp.pid == own_pid))
		return;
	task = task_get(&r->stamp);
	/* The main thread may have exited, and /proc then shows nothing for it. */
	task->maps.pid = r->stamp.tid;
	node = add_frames(root_of(task, &c), task, c.user, c.nr_user,
			  !c.kernel);
	node = add_frames(node, NULL, c.kernel, c.nr_kernel, true);
	tally.samples++;
	tally.ends[c.end] += !!c.user;
	if (!events->off_cpu) {
		tally.profile.nodes.at[node].weight++;
		return;
	}
	wait = dict_get(&waits, &r->stamp.tid, sizeof(r->stamp.tid),
			sizeof(*wait));
	*wait = (struct wait){ node, r->stamp.time };
}

static void end_wait(struct wait *wait, u64 time)
{
	if (!wait || !wait->node)
		return;
	if (time > wait->since)
		tally.profile.nodes.at[wait->node].weight +=
			(time - wait->since + NS_PER_US / 2) / NS_PER_US;
	wait->node = 0;
}

void count_record(const struct perf_event_header *record,
		  const struct stamp *stamp)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		take_sample((const void *)record);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
			end_wait(wait_of(stamp->tid), stamp->time);
		break;
	case PERF_RECORD_LOST:
		/* The event's ID comes first. */
		tally.lost += ((const u64 *)(record + 1))[1];
		break;
	case PERF_RECORD_THROTTLE:
		tally.throttles++;
		break;
	case PERF_RECORD_EXIT:
		if (wait_of(stamp->tid))
			dict_remove(&waits, wait_of(stamp->tid));
		fallthrough;
	default:
		tasks_take(record, stamp);
	}
}

void count_finish(u64 time)
{
	struct wait *wait;

	dict_for_each(wait, &waits)
		end_wait(wait, time);
	dict_clear(&waits);
}
