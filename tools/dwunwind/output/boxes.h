/* SPDX-License-Identifier: GPL-2.0 */
/* A profile's stacks by name: the tree that is folded, or drawn as a flame graph. */
#ifndef TOOL_OUTPUT_BOXES_H
#define TOOL_OUTPUT_BOXES_H

#include "profile.h"

/* A kind beside those of code */
#define KIND_INLINED NR_CODE_KINDS

/* @text has been through escape_text(). */
struct label {
	const char *text;
	u32 kind;
};

/* @self is the weight that none of its callees has. Box 0 is the root. */
struct box {
	u32 caller;
	u32 label;
	u64 self;
};

/**
 * struct boxes - the tree
 * @labels: what the boxes say
 * @all: the boxes; a caller has a lower number
 * @total: each box's weight, with that of its callees
 * @start: the weight to the left of each box, with callees sorted by name
 */
struct boxes {
	SET_OF(struct label) labels;
	SET_OF(struct box) all;
	u64 *total;
	u64 *start;
};

/*
 * Frees the nodes of @profile, to make room. For @folded, labels have no kind
 * and no ';', and a box's own weight comes before its callees'.
 */
void boxes_init(struct boxes *boxes, struct profile *profile, bool folded);
void boxes_deinit(struct boxes *boxes);

/* Lists the boxes that @wanted takes, from left to right, callers first. */
u32 *boxes_list(const struct boxes *boxes,
		bool (*wanted)(const struct boxes *boxes, u32 id),
		size_t *count);

#endif /* TOOL_OUTPUT_BOXES_H */
