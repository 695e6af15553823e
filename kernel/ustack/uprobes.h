/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_UPROBES_H
#define DWU_UPROBES_H

#include <linux/sched.h>

#include "ustack/snapshot.h"

#ifdef CONFIG_UPROBES
void __dwu_uprobes_undo(const struct dwu_snapshot *snapshot,
			struct dwu_frame *frame);

/* If @frame is in the uprobes area, moves it to the code that it stands for. */
static inline void dwu_uprobes_undo(const struct dwu_snapshot *snapshot,
				    struct dwu_frame *frame)
{
	if (unlikely(current->utask))
		__dwu_uprobes_undo(snapshot, frame);
}
#else
static inline void dwu_uprobes_undo(const struct dwu_snapshot *snapshot,
				    struct dwu_frame *frame)
{
}
#endif

#endif /* DWU_UPROBES_H */
