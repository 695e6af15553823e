// SPDX-License-Identifier: GPL-2.0
#include "ustack/budget.h"

#define MAX_BACKOFF_SHIFT 6

static struct dwu_account *find_account(const struct dwu_budget *budget,
					u32 user)
{
	struct dwu_account *account;

	list_for_each_entry(account, &budget->accounts, link)
		if (account->user == user)
			return account;
	return NULL;
}

/* Returns true if @user had no account, and @spare has become it. */
bool dwu_budget_add(struct dwu_budget *budget, struct dwu_charge *charge,
		    u32 user, struct dwu_account *spare)
{
	struct dwu_account *account = find_account(budget, user);

	if (!account) {
		account = spare;
		*account = (struct dwu_account){ .user = user };
		list_add_tail(&account->link, &budget->accounts);
	}
	charge->account = account;
	list_add_tail(&charge->link, &budget->charges);
	account->bytes += charge->bytes;
	budget->used += charge->bytes;
	return account == spare;
}

/* Returns the account for the caller to free, if this was its last charge. */
struct dwu_account *dwu_budget_remove(struct dwu_budget *budget,
				      struct dwu_charge *charge)
{
	struct dwu_account *account = charge->account;

	list_del(&charge->link);
	budget->used -= charge->bytes;
	account->bytes -= charge->bytes;
	if (account->bytes)
		return NULL;
	list_del(&account->link);
	return account;
}

size_t dwu_budget_share(const struct dwu_budget *budget, u32 user)
{
	const struct dwu_account *account = find_account(budget, user);

	return account ? account->bytes : 0;
}

/* The bytes in tables that no process maps. */
size_t dwu_budget_unused(const struct dwu_budget *budget)
{
	const struct dwu_charge *charge;
	size_t bytes = 0;

	list_for_each_entry(charge, &budget->charges, link)
		if (budget->age(charge) >= 0)
			bytes += charge->bytes;
	return bytes;
}

static bool is_heavier(const struct dwu_charge *a, const struct dwu_charge *b)
{
	if (a->account->bytes != b->account->bytes)
		return a->account->bytes > b->account->bytes;
	return a->bytes > b->bytes;
}

/**
 * dwu_budget_victim() - choose the table to evict next
 * @budget: the budget
 * @rival: the share that the user who needs the room would then have
 *
 * Unused tables go first, the oldest first. Next is the largest table of the
 * heaviest user, but only if that user has more than @rival. So a lone user can
 * have the whole budget, and nobody can keep others out of it.
 *
 * Return: the table's charge, or NULL if none may go.
 */
struct dwu_charge *dwu_budget_victim(const struct dwu_budget *budget,
				     size_t rival)
{
	struct dwu_charge *charge, *oldest = NULL, *heaviest = NULL;
	long highest_age = -1;

	list_for_each_entry(charge, &budget->charges, link) {
		long age = budget->age(charge);

		if (age > highest_age) {
			highest_age = age;
			oldest = charge;
		}
		if (charge->account->bytes > rival &&
		    (!heaviest || is_heavier(charge, heaviest)))
			heaviest = charge;
	}
	return oldest ?: heaviest;
}

/*
 * The wait doubles each time, so that a lasting shortage costs little work.
 * Only @user waits, or one user could keep a file from the others by failing on
 * purpose. If a second user fails during that wait, all of them wait.
 */
void dwu_backoff_fail(struct dwu_backoff *backoff, u32 user)
{
	u32 shift = min_t(u32, backoff->failures, MAX_BACKOFF_SHIFT);

	if (backoff->user != user && dwu_backoff_holds(backoff, backoff->user))
		user = DWU_ALL_USERS;
	WRITE_ONCE(backoff->user, user);
	WRITE_ONCE(backoff->until, jiffies + (HZ << shift));
	WRITE_ONCE(backoff->failures, shift + 1);
}
