/* SPDX-License-Identifier: GPL-2.0 */
/* Walks over kernel stacks. */
#ifndef DWU_KWALK_H
#define DWU_KWALK_H

#include "arch/kwalk.h"
#include "compat/unexported.h"
#include "percpu/percpu.h"

extern const struct dwu_walk_type dwu_kwalk_type;

struct dwu_kwalk *dwu_kwalk_from_regs(struct pt_regs *regs);
struct dwu_kwalk *dwu_kwalk_from_saved(const struct dwu_saved *saved);
struct dwu_kwalk *dwu_kwalk_from_task(struct task_struct *task);
unsigned int dwu_kwalk_run(struct dwu_kwalk *kw, unsigned long *store,
			   unsigned int size);
void dwu_kwalk_pass(struct dwu_kwalk *kw, unsigned long sp);

unsigned int dwu_kwalk_save_regs(struct pt_regs *regs, unsigned long *store,
				 unsigned int size);
unsigned int dwu_kwalk_save(const struct dwu_saved *saved, unsigned long *store,
			    unsigned int size);
unsigned long dwu_kwalk_caller(const struct dwu_saved *saved, unsigned int up);

/* Moves up by one frame. */
static inline bool dwu_kwalk_next(struct dwu_kwalk *kw)
{
	return dwu_kwalk_run(kw, kw->skipped, 1);
}

/* Moves up by @count frames, if there are so many. */
static inline bool dwu_kwalk_skip(struct dwu_kwalk *kw, unsigned int count)
{
	while (count) {
		unsigned int batch =
			min_t(unsigned int, count, ARRAY_SIZE(kw->skipped));

		if (dwu_kwalk_run(kw, kw->skipped, batch) < batch)
			return false;
		count -= batch;
	}
	return true;
}

static __always_inline void dwu_kwalk_end(struct dwu_kwalk *kw)
{
	if (kw->task != current)
		dwu_put_task_stack(kw->task);
	dwu_walk_put(&kw->walk);
}

#endif /* DWU_KWALK_H */
