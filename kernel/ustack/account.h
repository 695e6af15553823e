/* SPDX-License-Identifier: GPL-2.0 */
/* The memory budget for user tables, and each user's share of it. */
#ifndef DWU_ACCOUNT_H
#define DWU_ACCOUNT_H

#include "ustack/file.h"

/**
 * struct dwu_account - a user; dwu_files_lock protects it
 * @uid: the user
 * @bytes: in the tables that this user's processes were the first to need
 * @refs: those tables, and loads under way
 * @link: in the list of accounts
 * @compile_lock: a user compiles one file at a time. That bounds the memory
 *	that is only needed meanwhile, and never makes one user wait for another.
 */
struct dwu_account {
	kuid_t uid;
	size_t bytes;
	unsigned int refs;
	struct list_head link;
	struct mutex compile_lock;
};

kuid_t dwu_user_of(struct task_struct *task);
struct dwu_account *dwu_account_get(kuid_t uid);
void dwu_account_put(struct dwu_account *account);
void dwu_account_settle(struct dwu_account *account, struct dwu_file *file,
			const struct dwu_table *table, enum dwu_error error);
const struct dwu_table *dwu_account_detach(struct dwu_file *file);
void dwu_account_show(struct seq_file *out);
int dwu_accounts_start(void);
void dwu_accounts_stop(void);

static inline const struct dwu_table *dwu_file_table(struct dwu_file *file)
{
	return rcu_dereference_protected(file->table,
					 lockdep_is_held(&dwu_files_lock));
}

#endif /* DWU_ACCOUNT_H */
