/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of each file that is mapped as code, shared by all processes.
 * It holds no reference to the file itself, and so never blocks umount.
 */
#ifndef DWU_FILE_H
#define DWU_FILE_H

#include <linux/mm_types.h>
#include <linux/seq_file.h>

#include "core/walk/walk.h"

#define DWU_CUTS_PER_FILE 8

/* One version of one file. @object is only ever compared. */
struct dwu_identity {
	const void *object;
	u64 ino;
	s64 size;
	s64 mtime;
	s64 ctime;
	u32 dev;
	u32 generation;
};

/* A place where walks end early. Walks update it with no lock; it is a guide. */
struct dwu_cut {
	u32 offset;
	u32 reason;
	u32 count;
};

/**
 * struct dwu_file - a file; dwu_files_lock protects changes
 * @table: NULL until it is compiled, and after eviction; read under RCU
 * @error: why there is no table, or %DWU_OK if that has not been tried
 * @retry_at: in jiffies, when a passing @error may be tried again
 * @refused: the user who has to wait until then; invalid if all have to
 * @failures: tries in a row that gave no table
 * @users: mappings in snapshots; at 0, no walk can reach the file
 * @name: for the status
 * @id: the key in the tree
 * @node: in the tree, unless the file may have changed unseen
 * @lru: in the list of all files, the least recently mapped first
 * @account: who is charged for @table
 * @retired: an evicted table, on its way through RCU
 * @rcu: for @retired
 * @cuts: the commonest
 */
struct dwu_file {
	const struct dwu_table __rcu *table;
	enum dwu_error error;
	unsigned long retry_at;
	kuid_t refused;
	unsigned int failures;
	atomic_t users;
	const char *name;
	struct dwu_identity id;
	struct rb_node node;
	struct list_head lru;
	struct dwu_account *account;
	const struct dwu_table *retired;
	struct rcu_head rcu;
	struct dwu_cut cuts[DWU_CUTS_PER_FILE];
};

/* These stand for code that has no file. */
extern struct dwu_file dwu_file_anon, dwu_file_uprobes, dwu_file_unmapped;
/* And this for the code that a full snapshot leaves out. */
extern struct dwu_file dwu_file_unlisted;

/* Nests inside mmap_lock. No holder waits for I/O. */
extern struct mutex dwu_files_lock;
extern struct list_head dwu_files;

struct dwu_file *dwu_file_get(struct vm_area_struct *vma);
bool dwu_file_is_in(const struct dwu_file *file, struct vm_area_struct *vma);
void dwu_file_destroy(struct dwu_file *file);
void dwu_file_note_cut(struct dwu_file *file, u32 offset, enum dwu_end reason);
void dwu_files_show(struct seq_file *out);
void dwu_files_clear(void);

static inline void dwu_file_hold(struct dwu_file *file)
{
	atomic_inc(&file->users);
}

/* An unused file stays, until its room is wanted. */
static inline void dwu_file_put(struct dwu_file *file)
{
	atomic_dec_return_release(&file->users);
}

static inline bool dwu_file_is_unused(struct dwu_file *file)
{
	return !atomic_read_acquire(&file->users);
}

/* Has @user failed too lately to try again? */
static inline bool dwu_file_is_refused(const struct dwu_file *file, kuid_t user)
{
	kuid_t refused = READ_ONCE(file->refused);

	return time_before(jiffies, READ_ONCE(file->retry_at)) &&
	       (uid_eq(refused, user) || !uid_valid(refused));
}

/* Is it worth @user's while to compile a table now? For any context. */
static inline bool dwu_file_wants_table(const struct dwu_file *file,
					kuid_t user)
{
	if (rcu_access_pointer(file->table))
		return false;

	switch (READ_ONCE(file->error)) {
	case DWU_OK:
		return true;
	case DWU_ERR_MEMORY:
	case DWU_ERR_BUDGET:
	case DWU_ERR_READ:
		return !dwu_file_is_refused(file, user);
	default:
		return false;
	}
}

#endif /* DWU_FILE_H */
