// SPDX-License-Identifier: GPL-2.0
#include "ustack/tables.h"

#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "common/privilege.h"
#include "compat/compat.h"
#include "ustack/gfp.h"

/* A table on the books. */
struct entry {
	struct dwu_charge charge;
	struct dwu_file *file;
	const struct dwu_table *table;
	struct rcu_head rcu;
};

static struct dwu_file *file_of(const struct dwu_charge *charge)
{
	return container_of(charge, struct entry, charge)->file;
}

static bool is_in_use(const struct dwu_charge *charge)
{
	return atomic_read(&file_of(charge)->users);
}

/* Protected by dwu_files_lock. */
static struct dwu_budget budget = {
	.unused = LIST_HEAD_INIT(budget.unused),
	.accounts = LIST_HEAD_INIT(budget.accounts),
	.is_in_use = is_in_use,
};

static unsigned int user_budget_kb = 64 << 10;
static struct shrinker *shrinker;

static u64 limit(void)
{
	return (u64)READ_ONCE(user_budget_kb) << 10;
}

/* All the IDs in a user namespace count as the user who made it. Any context. */
u32 dwu_user_of(struct task_struct *task)
{
	const struct user_namespace *ns;
	const struct cred *cred;
	kuid_t uid;

	rcu_read_lock_sched_notrace();
	cred = rcu_dereference_sched(task->real_cred);
	uid = cred->uid;
	for (ns = cred->user_ns; ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	rcu_read_unlock_sched_notrace();
	return __kuid_val(uid);
}

static void refuse(struct dwu_file *file, enum dwu_error error, u32 user)
{
	if (rcu_access_pointer(file->table))
		return;
	dwu_backoff_fail(&file->backoff, user);
	WRITE_ONCE(file->error, error);
}

/* Records why @user could not get a table for @file. */
void dwu_tables_refuse(struct dwu_file *file, enum dwu_error error, u32 user)
{
	spin_lock_bh(&dwu_files_lock);
	refuse(file, error, user);
	spin_unlock_bh(&dwu_files_lock);
}

static void free_entry(struct rcu_head *rcu)
{
	struct entry *entry = container_of(rcu, struct entry, rcu);

	dwu_table_free(entry->table);
	kfree(entry);
}

static void evict(struct dwu_file *file)
{
	struct entry *entry = container_of(file->charge, struct entry, charge);

	dwu_file_set_table(file, NULL, NULL);
	kfree(dwu_budget_remove(&budget, &entry->charge));
	call_rcu(&entry->rcu, free_entry);
}

/* Evicts one table, and then lets others have the lock and the CPU. */
static bool evict_one(size_t rival)
{
	struct dwu_charge *charge = dwu_budget_victim(&budget, rival);
	struct dwu_file *file;
	u32 user;

	if (!charge)
		return false;
	file = file_of(charge);
	user = charge->account->user;
	evict(file);
	if (atomic_read(&file->users))
		refuse(file, DWU_ERR_BUDGET, user);

	spin_unlock_bh(&dwu_files_lock);
	cond_resched();
	spin_lock_bh(&dwu_files_lock);
	return true;
}

/* Returns false if there is no room, or if another process was quicker. */
static bool make_room(struct dwu_file *file, size_t bytes, u32 user)
{
	while (!rcu_access_pointer(file->table)) {
		if (budget.used + bytes <= limit())
			return true;
		if (bytes > limit() ||
		    !evict_one(dwu_budget_share(&budget, user) + bytes))
			break;
	}
	refuse(file, DWU_ERR_BUDGET, bytes > limit() ? DWU_ALL_USERS : user);
	return false;
}

/* Gives @table to @file, which is held, at @user's expense; or else frees it. */
void dwu_tables_add(struct dwu_file *file, const struct dwu_table *table,
		    u32 user)
{
	struct dwu_account *spare = kmalloc(sizeof(*spare), DWU_GFP);
	struct entry *entry = kmalloc(sizeof(*entry), DWU_GFP);
	size_t bytes = max_t(size_t, table->bytes, DWU_MIN_CHARGE);

	spin_lock_bh(&dwu_files_lock);
	if (!entry || !spare) {
		refuse(file, DWU_ERR_MEMORY, user);
	} else if (make_room(file, bytes, user)) {
		*entry = (struct entry){ { bytes }, file, table };
		if (dwu_budget_add(&budget, &entry->charge, user, spare))
			spare = NULL;
		WRITE_ONCE(file->error, DWU_OK);
		dwu_file_set_table(file, table, &entry->charge);
		entry = NULL;
		table = NULL;
	}
	spin_unlock_bh(&dwu_files_lock);

	dwu_table_free(table);
	kfree(entry);
	kfree(spare);
}

/* Evicts even tables that are in use. */
static void shrink_to(u64 goal)
{
	spin_lock_bh(&dwu_files_lock);
	while (budget.used > goal && evict_one(0))
		;
	spin_unlock_bh(&dwu_files_lock);
}

/* Mappings have not been followed for a while, and now are again. */
void dwu_tables_resume(void)
{
	dwu_files_outdate(evict);
}

void dwu_tables_show(struct seq_file *out)
{
	seq_printf(out, "count memory.used %zu\n", READ_ONCE(budget.used));
	seq_printf(out, "count memory.budget %llu\n", limit());
	dwu_files_show(out);
}

static int set_budget(const char *text, const struct kernel_param *param)
{
	u64 before = limit();
	int err = dwu_may_set_param() ?: param_set_uint(text, param);

	/* On the kernel's command line it is too early, and there are no tables. */
	if (err || system_state == SYSTEM_BOOTING)
		return err;
	if (limit() > before)
		dwu_files_retry();
	shrink_to(limit());
	return 0;
}

static const struct kernel_param_ops budget_ops = {
	.set = set_budget,
	.get = param_get_uint,
};
module_param_cb(user_budget_kb, &budget_ops, &user_budget_kb, 0644);
MODULE_PARM_DESC(
	user_budget_kb,
	"Memory for the tables of user programs, in KiB (default: 65536)");

/* The shrinker's objects are KiB: tables are too unequal to count. */
static unsigned long count_unused(struct shrinker *self,
				  struct shrink_control *control)
{
	return DIV_ROUND_UP(READ_ONCE(budget.unused_bytes), SZ_1K);
}

static unsigned long free_unused(struct shrinker *self,
				 struct shrink_control *control)
{
	size_t before, goal, freed;

	spin_lock_bh(&dwu_files_lock);
	before = budget.used;
	goal = before - min_t(size_t, before, control->nr_to_scan * SZ_1K);
	while (budget.used > goal && evict_one(SIZE_MAX))
		;
	freed = before - min(before, budget.used);
	spin_unlock_bh(&dwu_files_lock);
	return DIV_ROUND_UP(freed, SZ_1K) ?: SHRINK_STOP;
}

int dwu_tables_start(void)
{
	shrinker = shrinker_alloc(0, KBUILD_MODNAME);
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = count_unused;
	shrinker->scan_objects = free_unused;
	shrinker_register(shrinker);
	return 0;
}

/* Nothing adds tables any more. RCU has yet to free them. */
void dwu_tables_stop(void)
{
	shrinker_free(shrinker);
	shrink_to(0);
}
