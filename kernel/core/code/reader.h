/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rules from machine code, for any architecture that has a decoder. The reader
 * takes no lock and allocates nothing. Documentation/machine-code.rst explains
 * the method.
 */
#ifndef DWU_READER_H
#define DWU_READER_H

#include "core/bounds.h"
#include "core/code/path.h"
#include "core/code/rule.h"

/**
 * struct dwu_code_reader - room to read code in; used by one context at a time
 * @paths: private, but for the text, the witness, and the budget that is left
 * @uses_fp: the code after the last PC addresses locals through FP
 * @has_more_ahead: reading it stopped for want of budget
 * @searched: if the budget ran out, how far back prologues were sought; else 0
 *
 * It is too large for a kernel stack.
 */
struct dwu_code_reader {
	struct dwu_paths paths;
	bool uses_fp;
	bool has_more_ahead;
	u32 searched;
};

/* For @read and @ctx, see &struct dwu_text. */
static inline void
dwu_code_reader_init(struct dwu_code_reader *r, const struct dwu_abi *abi,
		     unsigned int (*read)(void *ctx, unsigned long addr,
					  void *buffer, unsigned int size),
		     void *ctx)
{
	r->paths.abi = abi;
	r->paths.text.read = read;
	r->paths.text.ctx = ctx;
	r->paths.text.big_endian = false;
	r->paths.text.size = 0;
}

bool dwu_read_rule(struct dwu_code_reader *r, unsigned long pc, bool exact,
		   int budget, struct dwu_code_rule *rule);
bool dwu_glance(struct dwu_code_reader *r, unsigned long pc, bool exact,
		int budget, struct dwu_code_rule *rule);
bool dwu_read_rest(struct dwu_code_reader *r, unsigned long pc, bool exact,
		   struct dwu_code_rule *rule);
bool dwu_stub_rule(const struct dwu_code_reader *r, struct dwu_code_rule *rule);
bool dwu_read_further(struct dwu_code_reader *r, unsigned long pc, int budget,
		      struct dwu_code_rule *rule);
bool dwu_read_rule_from(struct dwu_code_reader *r, unsigned long entry,
			unsigned long pc, int budget,
			struct dwu_code_rule *rule);
bool dwu_follows_call(struct dwu_code_reader *r, unsigned long ra,
		      unsigned long *target);

#endif /* DWU_READER_H */
