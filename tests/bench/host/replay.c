// SPDX-License-Identifier: GPL-2.0
/*
 * Samples a program's main thread, and unwinds each distinct stack in turn.
 * A pass starts with empty caches and sees each stack once. A stack is copied
 * to one buffer just before its walk, since a profiler finds it in the CPU's
 * cache. Its time is the least over the passes, which leaves out preemption.
 */
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define SAMPLES_PER_STACK 3
#define PERIOD_US 200
#define PASSES 5

struct stack *stacks;
size_t nr_stacks;
static u8 buffer[MAX_STACK_BYTES];

static pid_t start(char **command)
{
	pid_t pid = fork();

	if (!pid) {
		if (freopen("/dev/null", "w", stdout) &&
		    !ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	if (waitpid(pid, NULL, 0) != pid ||
	    ptrace(PTRACE_SETOPTIONS, pid, NULL,
		   PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL))
		err(1, "tracing %s", command[0]);
	return pid;
}

static void take_sample(pid_t pid)
{
	struct iovec to = { buffer, sizeof(buffer) }, from = to;
	struct user_regs_struct r;
	ssize_t size;

	if (ptrace(PTRACE_GETREGS, pid, NULL, &r))
		err(1, "reading registers");
	from.iov_base = (void *)r.rsp;
	size = process_vm_readv(pid, &to, 1, &from, 1, 0);
	if (size < 0)
		err(1, "reading the stack");
	stacks[nr_stacks++].sample = (struct sample){
		.regs = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp,
			  r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14,
			  r.r15, r.rip },
		.stack = memcpy(malloc(size), buffer, size),
		.size = size,
	};
}

/* Leaves the program stopped, at its exit if not before. */
static void record(pid_t pid, size_t count)
{
	int status;

	stacks = calloc(count, sizeof(*stacks));
	while (nr_stacks < count) {
		ptrace(PTRACE_CONT, pid, NULL, NULL);
		usleep(PERIOD_US);
		kill(pid, SIGSTOP);
		if (waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status))
			errx(1, "the program has gone");
		if (status >> 16 == PTRACE_EVENT_EXIT)
			break;
		take_sample(pid);
	}
}

static bool is_repeat(const struct stack *stack, size_t nr_kept)
{
	for (const struct stack *old = stacks; old < stacks + nr_kept; old++)
		if (old->sample.regs[REG_PC] == stack->sample.regs[REG_PC] &&
		    !memcmp(old->pcs, stack->pcs, sizeof(old->pcs)))
			return true;
	return false;
}

/* The peers cannot be held to frames with no CFI. Returns how many had any. */
static size_t keep_distinct(size_t limit)
{
	const struct dwu_walk *w = ours_last_walk();
	size_t nr_kept = 0, nr_left_out = 0;

	for (size_t i = 0; i < nr_stacks && nr_kept < limit; i++) {
		struct stack *stack = &stacks[i];

		stack->depth = ours_walk(&stack->sample, stack->pcs);
		if (ours_has_fallen_back() || w->end == DWU_END_NO_CFI)
			nr_left_out++;
		else if (!is_repeat(stack, nr_kept))
			stacks[nr_kept++] = *stack;
	}
	nr_stacks = nr_kept;
	return nr_left_out;
}

/* Fills in the samples of stacks[]. */
void record_samples(size_t count, char **command)
{
	pid_t pid = start(command);

	record(pid, count);
	space_read(pid);
	peers_attach(pid);
}

/* Fills stacks[], and returns how many samples were left out. */
size_t record_stacks(size_t wanted, char **command)
{
	record_samples(wanted * SAMPLES_PER_STACK, command);
	return keep_distinct(wanted);
}

void check_frames(const char *name, const struct stack *stack,
		  const unsigned long *pcs, unsigned int depth)
{
	if (depth != stack->depth ||
	    memcmp(pcs, stack->pcs, depth * sizeof(*pcs)))
		errx(1,
		     "%s disagrees on the stack at %#lx: %u frames, and not %u",
		     name, stack->sample.regs[REG_PC], depth, stack->depth);
}

static void time_pass(const char *name, walker_t walk, bool first)
{
	for (struct stack *stack = stacks; stack < stacks + nr_stacks;
	     stack++) {
		struct sample sample = stack->sample;
		unsigned long pcs[MAX_DEPTH];
		unsigned int depth;
		u64 ns;

		sample.stack = memcpy(buffer, sample.stack, sample.size);
		ns = now_ns(CLOCK_MONOTONIC);
		depth = walk(&sample, pcs);
		ns = now_ns(CLOCK_MONOTONIC) - ns;

		stack->best_ns = first ? ns : min(ns, stack->best_ns);
		check_frames(name, stack, pcs, depth);
	}
}

static void time_walker(const char *name, walker_t walk, void (*forget)(void))
{
	u64 total = 0, worst = 0;

	for (int pass = 0; pass < PASSES; pass++) {
		if (forget)
			forget();
		time_pass(name, walk, !pass);
	}
	for (size_t i = 0; i < nr_stacks; i++) {
		total += stacks[i].best_ns;
		worst = max(worst, stacks[i].best_ns);
	}
	printf(", \"%s_ns\": %llu, \"%s_worst_ns\": %llu", name, total, name,
	       worst);
}

int bench_replay(char **args)
{
	size_t nr_left_out =
		record_stacks(strtoul(args[0], NULL, 10), args + 1);
	size_t nr_frames = 0, nr_misses;

	ours_forget();
	for (size_t i = 0; i < nr_stacks; i++)
		nr_frames += ours_walk(&stacks[i].sample, stacks[i].pcs);
	nr_misses = ours_last_walk()->counts->misses;
	printf("{\"stacks\": %zu, \"left_out\": %zu", nr_stacks, nr_left_out);
	printf(", \"frames\": %zu, \"misses\": %zu", nr_frames, nr_misses);
	time_walker("ours", ours_walk, ours_forget);
	time_walker("libunwind", libunwind_walk, libunwind_forget);
	time_walker("libdw", libdw_walk, NULL);
	puts("}");
	return 0;
}
