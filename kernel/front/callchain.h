/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a walk write straight into a perf callchain. */
#ifndef DWU_CALLCHAIN_H
#define DWU_CALLCHAIN_H

#include <linux/perf_event.h>

#include "include/uapi/dwunwind_marks.h"

/* Only perf's own callchains have context entries; BPF's have none. */
static inline bool
dwu_callchain_wants_marks(const struct perf_callchain_entry_ctx *ctx)
{
	return ctx->max_stack % DWUNWIND_MARKED_STEP == DWUNWIND_MARKED_DEPTH &&
	       ctx->contexts;
}

static inline unsigned int
dwu_callchain_room(const struct perf_callchain_entry_ctx *ctx)
{
	if (ctx->contexts_maxed || ctx->nr >= ctx->max_stack)
		return 0;
	return ctx->max_stack - ctx->nr;
}

static inline unsigned long *
dwu_callchain_next(const struct perf_callchain_entry_ctx *ctx)
{
	return (unsigned long *)&ctx->entry->ip[ctx->entry->nr];
}

/* Takes in the @count words that were written at dwu_callchain_next(). */
static inline void dwu_callchain_commit(struct perf_callchain_entry_ctx *ctx,
					unsigned int count)
{
	const unsigned long *words = dwu_callchain_next(ctx);

	if (sizeof(long) < sizeof(u64))
		for (unsigned int i = count; i--;)
			ctx->entry->ip[ctx->entry->nr + i] = words[i];
	ctx->entry->nr += count;
	ctx->nr += count;
}

#endif /* DWU_CALLCHAIN_H */
