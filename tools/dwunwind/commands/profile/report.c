// SPDX-License-Identifier: GPL-2.0
#include "report.h"

#include <stdarg.h>
#include <unistd.h>

#include "depth.h"

#define NR_HOTTEST 10
#define MAX_PROCESSES 20
/* The C library's frames below main() have no names in most programs. */
#define START_FRAMES 3

/* A weight, and what has it: a function in an object, or an object in a process */
struct share {
	const char *name;
	const char *object;
	const char *advice;
	u64 weight;
	u64 total;
};

struct shares {
	SET_OF(struct share) all;
};

void show_progress(const char *format, ...)
{
	va_list args;

	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	/* What the command prints next goes over this line. */
	fputs("\033[K\r", stderr);
	fflush(stderr);
}

void clear_progress(void)
{
	show_progress("%s", "");
}

static const struct profile_line *line_of(const struct profile *p, u32 node)
{
	return &p->lines.at[p->locations.at[p->nodes.at[node].location].line];
}

static const struct profile_object *object_of(const struct profile *p, u32 node)
{
	return &p->objects
			.at[p->locations.at[p->nodes.at[node].location].object];
}

static void add_share(struct shares *shares, struct share key, u64 weight)
{
	u32 id = set_get(&shares->all, advice, &key);

	shares->all.at[id].weight += weight;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return compare(b->weight, a->weight) ?: strcmp(a->name, b->name);
}

/* Returns their number. They begin at 1. */
static size_t sort_shares(struct shares *shares)
{
	size_t count = max(shares->all.index.end, 1U) - 1;

	array_sort(shares->all.at + 1, count, heaviest_first);
	return count;
}

/* All waits end in the scheduler, so those go by their last user function. */
static u32 innermost(const struct profile *p, u32 node, bool in_user)
{
	while (p->nodes.at[node].caller &&
	       (!line_of(p, node)->function ||
		(in_user && object_of(p, node)->kind == CODE_KERNEL)))
		node = p->nodes.at[node].caller;
	return node;
}

/* Adds each stack's weight to the totals of those of @hot that it has. */
static void add_totals(const struct profile *p, struct share *hot, size_t count)
{
	u16 *in_location =
		xcalloc(p->locations.index.end, sizeof(*in_location));
	u16 *in_stack = xcalloc(p->nodes.index.end, sizeof(*in_stack));

	set_for_each(id, &p->locations) {
		const char *object =
			p->objects.at[p->locations.at[id].object].name;

		for (u32 at = p->locations.at[id].line; at;
		     at = p->lines.at[at].caller)
			for (size_t i = 0; i < count; i++)
				if (hot[i].name == p->lines.at[at].function &&
				    hot[i].object == object)
					in_location[id] |= 1 << i;
	}
	set_for_each(id, &p->nodes) {
		const struct profile_node *node = &p->nodes.at[id];

		in_stack[id] = in_stack[node->caller] |
			       in_location[node->location];
		for (size_t i = 0; node->weight && i < count; i++)
			if (in_stack[id] & 1 << i)
				hot[i].total += node->weight;
	}
	free(in_location);
	free(in_stack);
}

static void print_hottest(FILE *out, const struct profile *p, u64 all,
			  bool off_cpu)
{
	struct shares functions = {};
	size_t count;

	set_for_each(id, &p->nodes) {
		u64 weight = p->nodes.at[id].weight;
		u32 node = weight ? innermost(p, id, off_cpu) : 0;

		if (node)
			add_share(&functions,
				  (struct share){ line_of(p, node)->function,
						  object_of(p, node)->name },
				  weight);
	}
	count = min_t(size_t, sort_shares(&functions), NR_HOTTEST);
	add_totals(p, functions.all.at + 1, count);
	fputs("  Self   Total  Function\n", out);
	for (const struct share *s = functions.all.at + 1; count--; s++) {
		fprintf(out, "%5.1f%%  %5.1f%%  ", 100.0 * s->weight / all,
			100.0 * s->total / all);
		put_text(out, s->name);
		if (s->object && *s->name != '[' &&
		    !starts_with(s->name, basename(s->object))) {
			fputs(" in ", out);
			put_text(out, basename(s->object));
		}
		putc('\n', out);
	}
	putc('\n', out);
	set_clear(&functions.all);
}

static void print_quality(FILE *out, const struct tally *t,
			  const struct events *events)
{
	u64 all = 0;

	fprintf(out, "%llu %s, %llu lost", t->samples - t->idle,
		events->off_cpu ? "waits" : "samples", t->lost);
	if (t->idle)
		fprintf(out, ", and %llu of idle CPUs left out", t->idle);
	fputs(".\n", out);
	if (t->lost)
		fputs(events->off_cpu ?
			      "To lose none, profile fewer processes.\n" :
			      "To lose none, lower the rate with -F.\n",
		      out);
	if (t->throttles)
		fprintf(out,
			"The kernel paused sampling %llu times, as it took too long; lower the rate with -F.\n",
			t->throttles);
	if (events->user_only)
		fputs("Time in the kernel is left out; for that, run as root.\n",
		      out);

	for (enum dwu_end end = DWU_END_COMPLETE; end < DWU_NR_ENDS; end++)
		all += t->ends[end];
	/* With no module, only a stack that is too deep is known to be cut. */
	if (all > t->ends[DWU_END_DEPTH_LIMIT] ||
	    (all && !t->ends[DWU_GOING])) {
		/* Rounded down, so that 100% means all. */
		fprintf(out, "%.1f%% of the user stacks are whole",
			1000 * t->ends[DWU_END_COMPLETE] / all / 10.0);
		fputs(all > t->ends[DWU_END_COMPLETE] ?
			      "; 'dwunwind status' shows where the others were cut.\n" :
			      ".\n",
		      out);
	}
	if (t->ends[DWU_END_DEPTH_LIMIT])
		fprintf(out,
			"%llu stacks are over the limit of %u frames; %s.\n",
			t->ends[DWU_END_DEPTH_LIMIT], events->depth,
			depth_advice());
}

/* Returns the innermost frame that lacks a name, or 0. Moves *@node to the root. */
static u32 first_unnamed(const struct profile *p, u32 *node)
{
	u32 leaf = innermost(p, *node, true), found = 0, nr_callers = 0;

	for (; p->nodes.at[*node].caller; *node = p->nodes.at[*node].caller) {
		if (found)
			nr_callers++;
		else if (line_of(p, *node)->is_made_up)
			found = *node;
	}
	return found == leaf || nr_callers >= START_FRAMES ||
			       object_of(p, found)->kind != CODE_NATIVE ?
		       found :
		       0;
}

/* A line for each process, with the object in which it lacks most */
static void print_unnamed(FILE *out, const struct profile *p, u64 all)
{
	struct shares objects = {}, processes = {};
	size_t count;

	set_for_each(id, &p->nodes) {
		u64 weight = p->nodes.at[id].weight;
		u32 root = id, node = weight ? first_unnamed(p, &root) : 0;
		const char *name = line_of(p, root)->function;

		if (!node)
			continue;
		add_share(&processes, (struct share){ name }, weight);
		add_share(&objects,
			  (struct share){ name, object_of(p, node)->name,
					  object_of(p, node)->advice },
			  weight);
	}
	sort_shares(&objects);
	count = sort_shares(&processes);
	if (count)
		fputs("\nStacks that lack names:\n", out);
	for (size_t i = 1; i <= min_t(size_t, count, MAX_PROCESSES); i++) {
		const struct share *process = &processes.all.at[i],
				   *s = objects.all.at + 1;
		char *text;

		while (s->name != process->name)
			s++;
		text = xasprintf("%5.1f%%  %s, in %s: %s",
				 100.0 * process->weight / all, s->name,
				 s->object, s->advice);
		put_text(out, text);
		putc('\n', out);
		free(text);
	}
	if (count > MAX_PROCESSES)
		fprintf(out, "and %zu more programs\n", count - MAX_PROCESSES);
	set_clear(&objects.all);
	set_clear(&processes.all);
}

void print_report(FILE *out, const struct tally *counted,
		  const struct events *events)
{
	const struct profile *p = &counted->profile;
	u64 all = 0;

	set_for_each(id, &p->nodes)
		all += p->nodes.at[id].weight;
	if (all)
		print_hottest(out, p, all, events->off_cpu);
	print_quality(out, counted, events);
	if (all)
		print_unnamed(out, p, all);
	else if (events->off_cpu)
		fputs("No thread began to wait; 'dwunwind stack PID' shows those that wait already.\n",
		      out);
	else
		fputs("Nothing ran for long enough; --off-cpu shows where threads wait.\n",
		      out);
}
