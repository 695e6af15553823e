// SPDX-License-Identifier: GPL-2.0
/*
 * When the budget is full, unused tables go first. After that a table in use
 * goes only if its user has more than the one who is asking would have. So a
 * lone user can have all the budget, but nobody can keep others out of it.
 */
#include "ustack/account.h"

#include <linux/cred.h>
#include <linux/user_namespace.h>

#include "common/privilege.h"
#include "compat/compat.h"

#define MAX_BACKOFF_SHIFT 6

static unsigned int user_budget_kb = 64 << 10;

/* Protected by dwu_files_lock. */
static LIST_HEAD(accounts);
static size_t used;

static struct shrinker *shrinker;

static u64 budget(void)
{
	return (u64)READ_ONCE(user_budget_kb) << 10;
}

/* All the IDs in a user namespace count as the user who made it. Any context. */
kuid_t dwu_user_of(struct task_struct *task)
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
	return uid;
}

static struct dwu_account *find_account(kuid_t uid)
{
	struct dwu_account *account;

	list_for_each_entry(account, &accounts, link)
		if (uid_eq(account->uid, uid))
			return account;

	account = kzalloc(sizeof(*account), GFP_KERNEL | __GFP_NOWARN);
	if (account) {
		account->uid = uid;
		mutex_init(&account->compile_lock);
		list_add(&account->link, &accounts);
	}
	return account;
}

struct dwu_account *dwu_account_get(kuid_t uid)
{
	struct dwu_account *account;

	mutex_lock(&dwu_files_lock);
	account = find_account(uid);
	if (account)
		account->refs++;
	mutex_unlock(&dwu_files_lock);
	return account;
}

static void put_locked(struct dwu_account *account)
{
	if (--account->refs)
		return;
	list_del(&account->link);
	mutex_destroy(&account->compile_lock);
	kfree(account);
}

void dwu_account_put(struct dwu_account *account)
{
	mutex_lock(&dwu_files_lock);
	put_locked(account);
	mutex_unlock(&dwu_files_lock);
}

/* Takes @file's table, if any, off the books. Walks may still be reading it. */
const struct dwu_table *dwu_account_detach(struct dwu_file *file)
{
	const struct dwu_table *table = dwu_file_table(file);

	if (!table)
		return NULL;
	RCU_INIT_POINTER(file->table, NULL);
	used -= table->bytes;
	file->account->bytes -= table->bytes;
	put_locked(file->account);
	file->account = NULL;
	return table;
}

/*
 * Waits longer each time, so that a lasting shortage costs little work. Only
 * @user has to, or one could keep any file out by failing on purpose. Once a
 * second user has failed too, all wait.
 */
static void note_failure(struct dwu_file *file, enum dwu_error error,
			 kuid_t user)
{
	unsigned int shift = min_t(u32, file->failures++, MAX_BACKOFF_SHIFT);

	if (time_before(jiffies, file->retry_at) &&
	    !uid_eq(file->refused, user))
		user = INVALID_UID;
	WRITE_ONCE(file->refused, user);
	WRITE_ONCE(file->retry_at, jiffies + (HZ << shift));
	WRITE_ONCE(file->error, error);
}

static void free_retired(struct rcu_head *rcu)
{
	struct dwu_file *file = container_of(rcu, struct dwu_file, rcu);

	dwu_table_free(xchg(&file->retired, NULL));
	dwu_file_put(file);
}

static void evict_in_use(struct dwu_file *file)
{
	note_failure(file, DWU_ERR_BUDGET, file->account->uid);
	file->retired = dwu_account_detach(file);
	dwu_file_hold(file);
	call_rcu(&file->rcu, free_retired);
}

/* Frees unused tables, the oldest first, until @goal bytes are left. */
static void evict_unused(u64 goal)
{
	struct dwu_file *file, *next;

	list_for_each_entry_safe(file, next, &dwu_files, lru) {
		if (used <= goal)
			break;
		if (dwu_file_table(file) && dwu_file_is_unused(file))
			dwu_file_destroy(file);
	}
}

/* Returns the largest table of the heaviest user, if that user is over @floor. */
static struct dwu_file *pick_victim(size_t floor)
{
	struct dwu_account *heaviest = NULL, *account;
	struct dwu_file *victim = NULL, *file;

	list_for_each_entry(account, &accounts, link)
		if (account->bytes > (heaviest ? heaviest->bytes : floor))
			heaviest = account;
	if (!heaviest)
		return NULL;

	list_for_each_entry(file, &dwu_files, lru)
		if (file->account == heaviest && !READ_ONCE(file->retired) &&
		    (!victim || dwu_file_table(file)->bytes >
					dwu_file_table(victim)->bytes))
			victim = file;
	return victim;
}

static bool shrink_to(u64 goal, size_t floor)
{
	evict_unused(goal);
	while (used > goal) {
		struct dwu_file *victim = pick_victim(floor);

		if (!victim)
			return false;
		evict_in_use(victim);
		cond_resched();
	}
	return true;
}

/* Records how a compile of @file came out, and takes over @table. */
void dwu_account_settle(struct dwu_account *account, struct dwu_file *file,
			const struct dwu_table *table, enum dwu_error error)
{
	u64 limit;

	mutex_lock(&dwu_files_lock);
	limit = budget();
	if (dwu_file_table(file)) {
		/* Another user was quicker. */
	} else if (error) {
		note_failure(file, error, account->uid);
	} else if (table->bytes > limit) {
		note_failure(file, DWU_ERR_BUDGET, INVALID_UID);
	} else if (!shrink_to(limit - table->bytes,
			      account->bytes + table->bytes)) {
		note_failure(file, DWU_ERR_BUDGET, account->uid);
	} else {
		used += table->bytes;
		account->bytes += table->bytes;
		account->refs++;
		file->account = account;
		WRITE_ONCE(file->retry_at, jiffies);
		WRITE_ONCE(file->error, DWU_OK);
		rcu_assign_pointer(file->table, table);
		table = NULL;
	}
	mutex_unlock(&dwu_files_lock);
	dwu_table_free(table);
}

void dwu_account_show(struct seq_file *out)
{
	seq_printf(out, "count memory.used %zu\n", used);
	seq_printf(out, "count memory.budget %llu\n", budget());
}

static int set_budget(const char *text, const struct kernel_param *param)
{
	int err = dwu_may_set_param() ?: param_set_uint(text, param);
	struct dwu_file *file;

	/* On the kernel's command line it is too early for a mutex. */
	if (err || system_state == SYSTEM_BOOTING)
		return err;

	mutex_lock(&dwu_files_lock);
	list_for_each_entry(file, &dwu_files, lru) {
		file->failures = 0;
		WRITE_ONCE(file->retry_at, jiffies);
	}
	shrink_to(budget(), 0);
	mutex_unlock(&dwu_files_lock);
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
	struct dwu_file *file;
	size_t bytes = 0;

	if (!mutex_trylock(&dwu_files_lock))
		return 0;
	list_for_each_entry(file, &dwu_files, lru)
		if (dwu_file_table(file) && dwu_file_is_unused(file))
			bytes += dwu_file_table(file)->bytes;
	mutex_unlock(&dwu_files_lock);
	return DIV_ROUND_UP(bytes, SZ_1K);
}

static unsigned long free_unused(struct shrinker *self,
				 struct shrink_control *control)
{
	size_t before, freed;

	if (!mutex_trylock(&dwu_files_lock))
		return SHRINK_STOP;
	before = used;
	evict_unused(used - min_t(size_t, used, control->nr_to_scan * SZ_1K));
	freed = before - used;
	mutex_unlock(&dwu_files_lock);
	return DIV_ROUND_UP(freed, SZ_1K) ?: SHRINK_STOP;
}

int dwu_accounts_start(void)
{
	shrinker = shrinker_alloc(0, KBUILD_MODNAME);
	if (!shrinker)
		return -ENOMEM;
	shrinker->count_objects = count_unused;
	shrinker->scan_objects = free_unused;
	shrinker_register(shrinker);
	return 0;
}

void dwu_accounts_stop(void)
{
	shrinker_free(shrinker);
}
