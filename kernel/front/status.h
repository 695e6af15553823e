/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_STATUS_H
#define DWU_STATUS_H

#include <linux/seq_file.h>

#include "core/table/table.h"

int dwu_status_show(struct seq_file *out, void *unused);
void dwu_status_table(struct seq_file *out, const char *kind, const char *name,
		      const struct dwu_table *table, enum dwu_error error);
void dwu_status_name(struct seq_file *out, const char *name);

#endif /* DWU_STATUS_H */
