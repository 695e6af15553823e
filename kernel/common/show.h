/* SPDX-License-Identifier: GPL-2.0 */
/* Parts of the lines of /dev/dwunwind; front/status.c describes the format. */
#ifndef DWU_SHOW_H
#define DWU_SHOW_H

#include <linux/seq_file.h>

#include "core/table/table.h"

void dwu_show_table(struct seq_file *out, const char *kind, const char *name,
		    const struct dwu_table *table, enum dwu_error error);
void dwu_show_text(struct seq_file *out, const char *name);
void dwu_show_name(struct seq_file *out, const char *name);

#endif /* DWU_SHOW_H */
