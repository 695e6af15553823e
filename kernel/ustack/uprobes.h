/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_UPROBES_H
#define DWU_UPROBES_H

#include <linux/sched.h>

#include "ustack/map.h"

#ifdef CONFIG_UPROBES
void __dwu_uprobes_undo(struct dwu_walk *w, struct dwu_map *map,
			struct dwu_frame *frame);

/* If @frame is in the uprobes area, moves it to the code that it stands for. */
static inline void dwu_uprobes_undo(struct dwu_walk *w, struct dwu_map *map,
				    struct dwu_frame *frame)
{
	if (unlikely(current->utask) && map)
		__dwu_uprobes_undo(w, map, frame);
}
#else
static inline void dwu_uprobes_undo(struct dwu_walk *w, struct dwu_map *map,
				    struct dwu_frame *frame)
{
}
#endif

#endif /* DWU_UPROBES_H */
