// SPDX-License-Identifier: GPL-2.0
/*
 * Replays recorded stacks with the CPU's caches flushed before each, as a busy
 * program leaves them. Each walker's own cache of rules stays filled.
 *
 *	flushed KIB STACKS COMMAND...
 *
 * KIB is how much memory to run through for a flush. Under a cache simulator,
 * the misses of one_walk() are the lines that it touches.
 */
#include "bench.h"

#define WORD sizeof(long)
#define LINE 64

static unsigned long buffer[MAX_STACK_BYTES / WORD];
static volatile u8 *filler;
static size_t filler_size;

static void flush(void)
{
	for (size_t i = 0; i < filler_size; i += LINE)
		filler[i]++;
}

/* Lays frame records where a build with frame pointers would have had them. */
static void add_records(const struct stack *stack, struct sample *sample)
{
	const unsigned long *words = (const unsigned long *)stack->sample.stack;
	unsigned long *link = &sample->regs[REG_FP];
	size_t found = 0, slot = 0;

	for (unsigned int i = 0; i < stack->depth; i++, found++) {
		while (found < sample->size / WORD &&
		       words[found] != stack->pcs[i])
			found++;
		slot = max(found, slot + 2);
		if (slot >= ARRAY_SIZE(buffer))
			errx(1, "no room for the frame records");
		*link = (unsigned long)&buffer[slot - 1];
		buffer[slot] = stack->pcs[i];
		link = &buffer[slot - 1];
	}
	*link = 0;
}

static unsigned int pointers_walk(const struct sample *sample,
				  unsigned long *pcs)
{
	const unsigned long *record =
		(const unsigned long *)sample->regs[REG_FP];
	unsigned int count = 0;

	for (; record && count < MAX_DEPTH;
	     record = (const unsigned long *)record[0])
		pcs[count++] = record[1];
	return count;
}

static __attribute__((noipa)) unsigned int
one_walk(walker_t walk, const struct sample *sample, unsigned long *pcs)
{
	return walk(sample, pcs);
}

static __attribute__((noipa)) void one_pass(const char *name, walker_t walk)
{
	unsigned long pcs[MAX_DEPTH];
	u64 total = 0;

	for (size_t i = 0; i < nr_stacks && walk != pointers_walk; i++)
		walk(&stacks[i].sample, pcs);

	for (struct stack *stack = stacks; stack < stacks + nr_stacks;
	     stack++) {
		struct sample sample = stack->sample;
		unsigned int depth;
		u64 start;

		sample.stack = memcpy(buffer, sample.stack, sample.size);
		if (walk == pointers_walk)
			add_records(stack, &sample);
		flush();
		/* The first reading brings the clock's own code back. */
		now_ns(CLOCK_MONOTONIC);
		start = now_ns(CLOCK_MONOTONIC);
		depth = one_walk(walk, &sample, pcs);
		total += now_ns(CLOCK_MONOTONIC) - start;
		check_frames(name, stack, pcs, depth);
	}
	printf(", \"%s_ns\": %llu", name, total);
}

int bench_flushed(char **args)
{
	size_t nr_frames = 0;

	filler_size = strtoul(args[0], NULL, 10) << 10;
	record_stacks(strtoul(args[1], NULL, 10), args + 2);
	filler = calloc(filler_size, 1);
	if (!filler)
		err(1, "calloc");

	for (size_t i = 0; i < nr_stacks; i++)
		nr_frames += stacks[i].depth;
	printf("{\"stacks\": %zu, \"frames\": %zu", nr_stacks, nr_frames);
	one_pass("ours", ours_walk);
	one_pass("pointers", pointers_walk);
	one_pass("libunwind", libunwind_walk);
	puts("}");
	return 0;
}
