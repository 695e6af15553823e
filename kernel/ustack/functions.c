// SPDX-License-Identifier: GPL-2.0
#include "ustack/functions.h"

#include <linux/atomic.h>

#define EMPTY 0
#define BUSY 1

/* What @owner would hold of the set, once @user has added a name. */
static unsigned int share_of(const struct dwu_function_set *set, u32 owner,
			     u32 user)
{
	unsigned int share = owner == user;

	for (int way = 0; way < DWU_FUNCTION_WAYS; way++)
		share += READ_ONCE(set->users[way]) == owner;
	return share;
}

/*
 * A full set drops the oldest name of the user who holds the most of it. So
 * nobody loses a name to a user who has as many there.
 */
static int choose_way(const struct dwu_function_set *set, u32 user, u32 now)
{
	u64 best = 0;
	int chosen = 0;

	for (int way = 0; way < DWU_FUNCTION_WAYS; way++)
		if (READ_ONCE(set->marks[way]) == EMPTY)
			return way;
	for (int way = 0; way < DWU_FUNCTION_WAYS; way++) {
		u32 owner = READ_ONCE(set->users[way]);
		u64 rank = 2 * share_of(set, owner, user) + (owner == user);

		rank = rank << 32 | (u32)(now - READ_ONCE(set->added_at[way]));
		if (rank > best) {
			best = rank;
			chosen = way;
		}
	}
	return chosen;
}

/* Gives up if another CPU wants the same way. The next sample will try again. */
void dwu_functions_add(struct dwu_functions *table, u64 mark, u32 user, u32 now,
		       const struct dwunwind_function_text *text)
{
	unsigned int index = mark % DWU_FUNCTION_SETS;
	struct dwu_function_set *set = &table->sets[index];
	int way = choose_way(set, user, now);
	u64 old = READ_ONCE(set->marks[way]);

	if (old == BUSY || cmpxchg(&set->marks[way], old, BUSY) != old)
		return;
	WRITE_ONCE(set->users[way], user);
	WRITE_ONCE(set->added_at[way], now);
	table->texts[index][way] = *text;
	/* Pairs with the first barrier in dwu_functions_get(). */
	smp_store_release(&set->marks[way], mark);
}

/* The caller has preemption off, so a way cannot change twice during the copy. */
bool dwu_functions_get(const struct dwu_functions *table, u64 mark,
		       struct dwunwind_function_text *text)
{
	unsigned int index = mark % DWU_FUNCTION_SETS;
	int way = mark > BUSY ? dwu_functions_find(table, mark) : -1;

	if (way < 0)
		return false;
	smp_rmb(); /* the text is read after the mark */
	*text = data_race(table->texts[index][way]);
	smp_rmb(); /* and before it is read again */
	return READ_ONCE(table->sets[index].marks[way]) == mark;
}
