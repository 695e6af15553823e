/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rules from machine code, for any architecture that has a decoder. The reader
 * takes no lock and allocates nothing. Documentation/machine-code.rst explains
 * the method.
 */
#ifndef DWU_READER_H
#define DWU_READER_H

#include "core/bounds.h"
#include "core/code/ahead.h"
#include "core/code/prologue.h"

/* For @read and @ctx, see &struct dwu_text. */
static inline void
dwu_code_reader_init(struct dwu_code_reader *r, const struct dwu_abi *abi,
		     unsigned int (*read)(void *ctx, unsigned long addr,
					  void *buffer, unsigned int size),
		     void *ctx)
{
	r->abi = abi;
	r->text.read = read;
	r->text.ctx = ctx;
	r->text.big_endian = false;
	r->text.size = 0;
	r->options = (struct dwu_read_options){};
}

/* In generated code, a prologue is quicker to find than a distant return. */
static inline int dwu_ahead_share(const struct dwu_code_reader *r)
{
	int share = r->budget -
		    max(r->budget / 4, min(r->budget / 2, DWU_PROLOGUE_INSNS));

	return r->options.generated ? min(share, DWU_JIT_AHEAD_INSNS) : share;
}

bool dwu_read_rule(struct dwu_code_reader *r, unsigned long pc, bool exact,
		   int budget, struct dwu_code_rule *rule);
bool dwu_follows_call(struct dwu_code_reader *r, unsigned long ra,
		      unsigned long *target);
unsigned long dwu_rule_extent(struct dwu_code_reader *r, unsigned long pc,
			      unsigned long limit,
			      const struct dwu_code_rule *rule);
unsigned long dwu_rule_start(struct dwu_code_reader *r, unsigned long pc,
			     unsigned int distance,
			     const struct dwu_code_rule *rule);

#endif /* DWU_READER_H */
