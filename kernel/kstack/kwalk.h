/* SPDX-License-Identifier: GPL-2.0 */
/* Walks over kernel stacks. */
#ifndef DWU_KWALK_H
#define DWU_KWALK_H

#include "percpu/percpu.h"

struct dwu_walker *dwu_kwalk_from_regs(struct pt_regs *regs);
struct dwu_walker *dwu_kwalk_from_saved(const struct dwu_saved *saved);
struct dwu_walker *dwu_kwalk_from_task(struct task_struct *task);
unsigned int dwu_kwalk_run(struct dwu_walker *walker, unsigned long *store,
			   unsigned int size);

/* Moves up by one frame. */
static inline bool dwu_kwalk_next(struct dwu_walker *walker)
{
	return dwu_kwalk_run(walker, walker->skipped, 1);
}

static __always_inline void dwu_kwalk_end(struct dwu_walker *walker)
{
	dwu_walker_put(walker, &walker->stats->kernel);
}

#endif /* DWU_KWALK_H */
