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

static unsigned int size_class(size_t bytes)
{
	return min_t(unsigned int, fls64(bytes / (2 * DWU_MIN_CHARGE)),
		     DWU_NR_SIZES - 1);
}

/*
 * Adds a table that is in use. Returns true if @user had no account, and @spare
 * has become it.
 */
bool dwu_budget_add(struct dwu_budget *budget, struct dwu_charge *charge,
		    u32 user, struct dwu_account *spare)
{
	struct dwu_account *account = find_account(budget, user);

	if (!account) {
		account = spare;
		*account =
			(struct dwu_account){ .user = user, .budget = budget };
		for (unsigned int i = 0; i < DWU_NR_SIZES; i++)
			INIT_LIST_HEAD(&account->by_size[i]);
		list_add_tail(&account->link, &budget->accounts);
	}
	charge->account = account;
	list_add_tail(&charge->link,
		      &account->by_size[size_class(charge->bytes)]);
	INIT_LIST_HEAD(&charge->unused);
	account->bytes += charge->bytes;
	budget->used += charge->bytes;
	return account == spare;
}

static void unlist_unused(struct dwu_budget *budget, struct dwu_charge *charge)
{
	if (list_empty(&charge->unused))
		return;
	list_del_init(&charge->unused);
	budget->unused_bytes -= charge->bytes;
}

/* The last process that mapped the table's file has let it go. */
void dwu_budget_release(struct dwu_charge *charge)
{
	struct dwu_budget *budget = charge->account->budget;

	unlist_unused(budget, charge);
	list_add_tail(&charge->unused, &budget->unused);
	budget->unused_bytes += charge->bytes;
}

/* Returns the account for the caller to free, if this was its last charge. */
struct dwu_account *dwu_budget_remove(struct dwu_budget *budget,
				      struct dwu_charge *charge)
{
	struct dwu_account *account = charge->account;

	unlist_unused(budget, charge);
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

static struct dwu_charge *oldest_unused(struct dwu_budget *budget)
{
	while (!list_empty(&budget->unused)) {
		struct dwu_charge *charge = list_first_entry(
			&budget->unused, struct dwu_charge, unused);

		if (!budget->is_in_use(charge))
			return charge;
		unlist_unused(budget, charge);
	}
	return NULL;
}

static struct dwu_charge *largest_of_heaviest(struct dwu_budget *budget,
					      size_t rival)
{
	struct dwu_account *account, *heaviest = NULL;

	list_for_each_entry(account, &budget->accounts, link)
		if (account->bytes > (heaviest ? heaviest->bytes : rival))
			heaviest = account;

	for (int i = DWU_NR_SIZES - 1; heaviest && i >= 0; i--)
		if (!list_empty(&heaviest->by_size[i]))
			return list_first_entry(&heaviest->by_size[i],
						struct dwu_charge, link);
	return NULL;
}

/**
 * dwu_budget_victim() - choose the table to evict next
 * @budget: the budget
 * @rival: the share that the user who needs the room would then have
 *
 * Unused tables go first, the oldest first. Next is one of the largest tables of
 * the heaviest user, but only if that user has more than @rival. So a lone user
 * can have the whole budget, and nobody can keep others out of it.
 *
 * Return: the table's charge, or NULL if none may go.
 */
struct dwu_charge *dwu_budget_victim(struct dwu_budget *budget, size_t rival)
{
	return oldest_unused(budget) ?: largest_of_heaviest(budget, rival);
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
