/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The policy of the memory budget: who pays for a table, which table goes next,
 * and who may try again when. It takes no lock, allocates nothing and scans no
 * tables, and is tested on the host.
 */
#ifndef DWU_BUDGET_H
#define DWU_BUDGET_H

#include <linux/bitops.h>
#include <linux/jiffies.h>
#include <linux/typecheck.h>
#include <linux/list.h>

/* This covers what goes with a table, and bounds the number of tables. */
#define DWU_MIN_CHARGE 4096
#define DWU_ALL_USERS U32_MAX

/* Tables of up to 8 KiB, of up to 16 KiB, and so on. */
#define DWU_NR_SIZES 16

/**
 * struct dwu_account - a user
 * @user: their ID
 * @bytes: in the tables that this user was the first to need
 * @by_size: those tables; in each list, the oldest is first
 * @budget: the budget
 * @link: in its accounts
 */
struct dwu_account {
	u32 user;
	size_t bytes;
	struct list_head by_size[DWU_NR_SIZES];
	struct dwu_budget *budget;
	struct list_head link;
};

/* One table. @link is in its account, and @unused is empty or in the budget. */
struct dwu_charge {
	size_t bytes;
	struct dwu_account *account;
	struct list_head link;
	struct list_head unused;
};

/**
 * struct dwu_budget - all tables; the caller's lock protects it
 * @used: the sum of all charges
 * @unused_bytes: the sum of @unused
 * @unused: tables in the order in which they were released. A table comes into
 *	use again without the lock, and so stays here until its turn comes.
 * @accounts: one for each user who has a charge
 * @is_in_use: does a process map the table's file?
 */
struct dwu_budget {
	size_t used;
	size_t unused_bytes;
	struct list_head unused;
	struct list_head accounts;
	bool (*is_in_use)(const struct dwu_charge *charge);
};

/* Failures to get one file's table. @user has to wait @until then. */
struct dwu_backoff {
	unsigned long until;
	u32 user;
	u32 failures;
};

bool dwu_budget_add(struct dwu_budget *budget, struct dwu_charge *charge,
		    u32 user, struct dwu_account *spare);
struct dwu_account *dwu_budget_remove(struct dwu_budget *budget,
				      struct dwu_charge *charge);
size_t dwu_budget_share(const struct dwu_budget *budget, u32 user);
void dwu_budget_release(struct dwu_charge *charge);
struct dwu_charge *dwu_budget_victim(struct dwu_budget *budget, size_t rival);
void dwu_backoff_fail(struct dwu_backoff *backoff, u32 user);

/* Has @user failed too lately to try again? Needs no lock. */
static inline bool dwu_backoff_holds(const struct dwu_backoff *backoff,
				     u32 user)
{
	u32 waiting = READ_ONCE(backoff->user);

	return READ_ONCE(backoff->failures) &&
	       time_before(jiffies, READ_ONCE(backoff->until)) &&
	       (waiting == user || waiting == DWU_ALL_USERS);
}

static inline void dwu_backoff_reset(struct dwu_backoff *backoff)
{
	WRITE_ONCE(backoff->failures, 0);
}

#endif /* DWU_BUDGET_H */
