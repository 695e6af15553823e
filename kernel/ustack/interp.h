/* SPDX-License-Identifier: GPL-2.0 */
/* Puts an interpreted program's functions among the current task's native frames. */
#ifndef DWU_USTACK_INTERP_H
#define DWU_USTACK_INTERP_H

#include <linux/seq_file.h>

#include "ustack/memory.h"
#include "ustack/space.h"

/* Of native frames, and of interpreted ones. Beyond that, a stack is only native. */
#define DWU_MAX_INTERP_FRAMES 1024

/* The native walk fills this in, innermost frame first. */
struct dwu_native_stack {
	unsigned long pcs[DWU_MAX_INTERP_FRAMES];
	unsigned long sps[DWU_MAX_INTERP_FRAMES];
	unsigned int count;
	bool is_complete;
};

void dwu_interp_examine(struct dwu_file *file, const struct dwu_elf *elf);
void dwu_interp_locate(struct dwu_space *space, struct dwu_range range);

bool dwu_interp_is_wanted(void);
void dwu_interp_aim(struct dwu_interp_walk *iw, struct dwu_memory *memory);
struct dwu_native_stack *dwu_interp_begin(const struct dwu_space *space,
					  struct dwu_map *map, bool is_marked);
bool dwu_interp_end(struct dwu_native_stack *native, struct dwu_memory *memory,
		    unsigned long *store, unsigned int *size);
void dwu_interp_show(struct seq_file *out);

#endif /* DWU_USTACK_INTERP_H */
