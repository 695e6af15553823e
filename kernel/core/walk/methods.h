/* SPDX-License-Identifier: GPL-2.0 */
/* The ways to find a rule for a frame with no CFI, in the order that they are tried. */
#ifndef DWU_METHODS_H
#define DWU_METHODS_H

#include "core/walk/walk.h"

/**
 * struct dwu_search - the search for the rule of a walk's frame
 * @generated: the code is a JIT's, or keeps frame pointers as most JITs' does
 * @fp_score: the code's, from dwu_fp_score()
 * @keeps_fp: other functions in the same code have all had a frame record
 * @borrows_frames: some of them have run in their interpreter's frame
 * @skips_code: reading the code is known to lead nowhere
 * @next: the number of the method to go on with
 * @is_final: the last rule needs no second look, and holds at each visit
 * @ran_out: reading ahead has stopped for want of time
 * @sp_insn: the instruction on which that rule most depends
 * @ahead: what reading ahead has given
 *
 * The caller sets the first six, and zeroes the rest.
 */
struct dwu_search {
	bool generated;
	s8 fp_score;
	bool keeps_fp;
	bool borrows_frames;
	bool skips_code;
	u8 next;
	bool is_final;
	bool ran_out;
	unsigned long sp_insn;
	struct dwu_code_rule ahead;

	/* private: */
	struct dwu_code_rule stub;
	struct dwu_code_rule early_exit;
	u8 kind;
	bool is_repeat;
	bool stops_at_fp;
	bool has_read;
	bool uses_fp;
	bool has_scanned;
	bool record_is_nearest;
};

bool dwu_next_rule(struct dwu_walk *w, struct dwu_search *search,
		   struct dwu_code_rule *rule);
const char *dwu_method_name(enum dwu_method method);

#endif /* DWU_METHODS_H */
