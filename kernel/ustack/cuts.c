// SPDX-License-Identifier: GPL-2.0
/*
 * A place hashes to a small set of counters, which keeps its most frequent
 * places much as the Misra-Gries algorithm does. Walks update the counters with
 * no lock. A race can lose a count or mix two places up, and nothing worse.
 */
#include "ustack/cuts.h"

#include <linux/hash.h>
#include <linux/jhash.h>
#include <linux/sched.h>

#include "common/show.h"

#define SET_BITS 7
#define SET_SIZE 8

/*
 * Anonymous code has no @label. It goes by the name of the process, which is
 * @comm, and @offset is a hash of that.
 */
struct cut {
	const struct dwu_label *label;
	u32 offset;
	u32 reason;
	u32 count;
	char comm[TASK_COMM_LEN];
};

static struct cut cuts[SET_SIZE << SET_BITS];

static bool is_same_place(const struct cut *a, const struct cut *b)
{
	return a->label == b->label && a->offset == b->offset &&
	       a->reason == b->reason;
}

static void count_place(const struct cut *place)
{
	u32 hash = hash32_ptr(place->label) + place->offset + place->reason;
	struct cut *set = &cuts[hash_32(hash, SET_BITS) * SET_SIZE];
	struct cut *rarest = set;
	u32 count, lowest = U32_MAX;

	for (struct cut *cut = set; cut < set + SET_SIZE; cut++) {
		count = READ_ONCE(cut->count);
		/* Another CPU may be replacing this place. */
		if (data_race(is_same_place(cut, place))) {
			WRITE_ONCE(cut->count, count + 1 ?: count);
			return;
		}
		if (count < lowest) {
			lowest = count;
			rarest = cut;
		}
	}
	if (lowest > 1) {
		WRITE_ONCE(rarest->count, lowest - 1);
		return;
	}
	WRITE_ONCE(rarest->label, place->label);
	WRITE_ONCE(rarest->offset, place->offset);
	WRITE_ONCE(rarest->reason, place->reason);
	memcpy(rarest->comm, place->comm, sizeof(place->comm));
	WRITE_ONCE(rarest->count, 1);
}

/* For any context. @label is NULL for anonymous code of the current task. */
void dwu_cuts_note(struct dwu_label *label, u32 offset, enum dwu_end reason)
{
	struct cut place = { label, offset, reason };

	if (!label) {
		strscpy_pad(place.comm, current->group_leader->comm,
			    sizeof(place.comm));
		place.offset = jhash(place.comm, sizeof(place.comm), 0);
	} else if (!READ_ONCE(label->has_cuts)) {
		WRITE_ONCE(label->has_cuts, true);
	}
	count_place(&place);
}

/* No walk can reach @label any more. Free it after an RCU grace period. */
void dwu_cuts_forget(const struct dwu_label *label)
{
	if (!label->has_cuts)
		return;
	for (struct cut *cut = cuts; cut < cuts + ARRAY_SIZE(cuts); cut++) {
		if (READ_ONCE(cut->label) != label)
			continue;
		WRITE_ONCE(cut->count, 0);
		WRITE_ONCE(cut->label, NULL);
	}
}

static void show_cut(struct seq_file *out, const struct cut *cut)
{
	const struct dwu_label *label = READ_ONCE(cut->label);
	char anon[sizeof("[anon:]") + TASK_COMM_LEN];
	u32 count = READ_ONCE(cut->count);

	if (!count)
		return;
	snprintf(anon, sizeof(anon), "[anon:%.*s]", TASK_COMM_LEN, cut->comm);
	seq_printf(out, "cut %s %u %u %llu",
		   dwu_end_name(READ_ONCE(cut->reason)),
		   label ? READ_ONCE(cut->offset) : 0, count,
		   label ? label->ino : 0);
	dwu_show_name(out, label ? label->name : anon);
}

void dwu_cuts_show(struct seq_file *out)
{
	rcu_read_lock();
	for (unsigned int i = 0; i < ARRAY_SIZE(cuts); i++)
		show_cut(out, &cuts[i]);
	rcu_read_unlock();
}
