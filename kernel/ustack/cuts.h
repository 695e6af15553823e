/* SPDX-License-Identifier: GPL-2.0 */
/* The commonest places where user stacks are cut short, for the status. */
#ifndef DWU_CUTS_H
#define DWU_CUTS_H

#include <linux/seq_file.h>

#include "core/walk/walk.h"

/* What a cut is listed under. @ino is 0 if that is not a file. */
struct dwu_label {
	const char *name;
	u64 ino;
	bool has_cuts;
};

void dwu_cuts_note(struct dwu_label *label, u32 offset, enum dwu_end reason);
void dwu_cuts_forget(const struct dwu_label *label);
void dwu_cuts_show(struct seq_file *out);

#endif /* DWU_CUTS_H */
