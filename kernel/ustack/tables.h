/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the files' tables within the budget, by the policy in budget.h. */
#ifndef DWU_TABLES_H
#define DWU_TABLES_H

#include "ustack/file.h"

u32 dwu_user_of(struct task_struct *task);
void dwu_tables_add(struct dwu_file *file, const struct dwu_table *table,
		    u32 user);
void dwu_tables_refuse(struct dwu_file *file, enum dwu_error error, u32 user);
void dwu_tables_resume(void);
void dwu_tables_show(struct seq_file *out);
int dwu_tables_start(void);
void dwu_tables_stop(void);

#endif /* DWU_TABLES_H */
