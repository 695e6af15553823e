// SPDX-License-Identifier: GPL-2.0
/*
 * Walks a program's samples by their CFI, and again with every table hidden.
 *
 *	hidden SAMPLES COMMAND...
 */
#include "bench.h"

int bench_hidden(char **args)
{
	size_t nr_judged = 0, nr_right = 0, nr_wrong = 0;
	unsigned long pcs[MAX_DEPTH];

	record_samples(strtoul(args[0], NULL, 10), args + 1);
	for (size_t i = 0; i < nr_stacks; i++) {
		stacks[i].depth = ours_walk(&stacks[i].sample, stacks[i].pcs);
		if (ours_has_fallen_back() ||
		    ours_last_walk()->end > DWU_END_COMPLETE)
			stacks[i].depth = 0;
	}

	for (unsigned int i = 0; i < space.nr_files; i++)
		space.files[i].is_hidden = true;
	ours_forget();
	for (struct stack *stack = stacks; stack < stacks + nr_stacks;
	     stack++) {
		unsigned int depth;

		if (!stack->depth)
			continue;
		nr_judged++;
		depth = ours_walk(&stack->sample, pcs);
		if (depth > stack->depth ||
		    memcmp(pcs, stack->pcs, depth * sizeof(*pcs)))
			nr_wrong++;
		else
			nr_right += depth == stack->depth;
	}
	printf("{\"samples\": %zu, \"right\": %zu, \"wrong\": %zu}\n",
	       nr_judged, nr_right, nr_wrong);
	return 0;
}
