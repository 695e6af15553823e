/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of each file that is mapped as code, shared by all processes.
 * It holds no reference to the file itself, and so never blocks umount.
 */
#ifndef DWU_FILE_H
#define DWU_FILE_H

#include <linux/mm_types.h>

#include "core/interp/interp.h"
#include "ustack/budget.h"
#include "ustack/cuts.h"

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

/**
 * struct dwu_file - a file; read under RCU, changed under dwu_files_lock
 * @table: NULL until it is compiled, and after eviction
 * @salt: random; keeps the rules read from its code apart from other files'
 * @error: why there is no table, or %DWU_OK if that has not been tried
 * @backoff: when a passing @error may be tried again
 * @label: for the status
 * @is_queued: it is waiting for the background thread; set with xchg()
 * @nr_misses: 1 once a walk has found it waiting there, and more for each sample that
 *	has run out of time or been cut for that; only a guide
 * @is_private: it may have changed unseen, so no other mapping shares it
 * @is_outdated: someone may have changed it unseen since; it is never found again
 * @is_in_memory: it is on a file system whose times miss writes through mappings
 * @is_examined: @interp is set, and stays so
 * @interp: the interpreter that it has, if any
 * @charge: @table's
 * @id: the key in the hash table
 * @node: in the hash table
 * @link: in the list of all files
 * @users: mappings and jobs that hold it; -1 once it is being freed
 * @rcu: for freeing
 */
struct dwu_file {
	const struct dwu_table __rcu *table;
	u64 salt;
	enum dwu_error error;
	struct dwu_backoff backoff;
	struct dwu_label label;
	int is_queued;
	int nr_misses;
	bool is_private;
	bool is_outdated;
	bool is_in_memory;
	bool is_examined;
	struct dwu_interp interp;
	struct dwu_charge *charge;
	struct dwu_identity id;
	struct hlist_node node;
	struct list_head link;
	/* Each exec writes these, so keep them far from what walks read. */
	atomic_t users;
	struct rcu_head rcu;
};

/* Once so many samples have lacked its table, a sampled task compiles a file itself. */
#define DWU_URGENT_MISSES 6

/* Part of every user walk's salt. It changes when a table comes that was missed. */
extern u64 dwu_tables_salt;

/* Stands for the area where uprobes run their copies of instructions. */
extern struct dwu_file dwu_file_uprobes;

/*
 * A spinlock, so that a throttled process cannot be stopped while it has it. RCU
 * callbacks take it too, so take it with spin_lock_bh().
 */
extern spinlock_t dwu_files_lock;

bool dwu_vma_is_named(struct vm_area_struct *vma, const char *name);
struct inode *dwu_vma_inode(struct vm_area_struct *vma);

struct dwu_file *dwu_file_get(struct vm_area_struct *vma,
			      struct dwu_file *likely);
bool dwu_file_is_in(const struct dwu_file *file, struct vm_area_struct *vma);
void dwu_file_put(struct dwu_file *file);
void dwu_file_set_table(struct dwu_file *file, const struct dwu_table *table,
			struct dwu_charge *charge);
void dwu_file_may_be_written(struct vm_area_struct *vma);
void dwu_files_outdate(void (*evict)(struct dwu_file *file));
void dwu_files_retry(void);
void dwu_files_show(struct seq_file *out);
void dwu_files_clear(void);

/* @file may be NULL. */
static inline void dwu_file_hold(struct dwu_file *file)
{
	if (file)
		atomic_inc(&file->users);
}

/* Returns true if @file should no longer be left to the background thread. */
static inline bool dwu_file_note_miss(struct dwu_file *file)
{
	int misses = READ_ONCE(file->nr_misses) + 1 ?: 1;

	WRITE_ONCE(file->nr_misses, misses);
	return misses >= DWU_URGENT_MISSES;
}

/* Is it worth @user's while to compile a table now? For any context. */
static inline bool dwu_file_wants_table(const struct dwu_file *file, u32 user)
{
	if (rcu_access_pointer(file->table))
		return false;

	switch (READ_ONCE(file->error)) {
	case DWU_OK:
		return true;
	case DWU_ERR_MEMORY:
	case DWU_ERR_BUDGET:
	case DWU_ERR_READ:
		return !dwu_backoff_holds(&file->backoff, user);
	default:
		return false;
	}
}

#endif /* DWU_FILE_H */
