// SPDX-License-Identifier: GPL-2.0
/* The module's walk of a user stack, with plain loads for its reads. */
#include "bench.h"
#include "core/walk/run.h"
#include "core/walk/user.h"

static const struct sample *sample;
/* From an address in the stack to its copy. */
static unsigned long displacement;

static __always_inline struct dwu_found find(struct dwu_walk *w,
					     struct dwu_frame *frame)
{
	unsigned long site = dwu_frame_site(frame);
	const struct file *file = file_at(site);

	if (!file || site < file->text_start || site >= file->text_end)
		return (struct dwu_found){};
	if (file->is_hidden)
		return (struct dwu_found){ &dwu_rule_no_cfi };
	if (!file->table)
		return (struct dwu_found){ &dwu_rule_no_table };
	return dwu_user_rule(w, frame, file->table, frame->pc - file->bias);
}

static bool read_any(struct dwu_walk *w, unsigned long addr, unsigned int size,
		     unsigned long *value)
{
	return read_memory(sample, addr, size, value);
}

static __always_inline bool peek(struct dwu_walk *w, unsigned long addr,
				 unsigned long *value)
{
	memcpy(value, (void *)(addr + displacement), sizeof(*value));
	return true;
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	regs->known = GENMASK_ULL(REG_PC - 1, 0);
	memcpy(regs->r, sample->regs, sizeof(sample->regs));
}

static noinline enum dwu_pause follow(struct dwu_walk *w,
				      struct dwu_output *out)
{
	return dwu_follow(w, out, peek, dwu_read_word, dwu_strip_nothing);
}

static struct dwu_code_key code_key(struct dwu_walk *w, unsigned long pc)
{
	return (struct dwu_code_key){ pc + w->salt, true };
}

static const struct dwu_walk_ops ops = {
	.find = find,
	.read = read_any,
	.first_regs = first_regs,
	.code_key = code_key,
};

static struct dwu_cache cache __attribute__((aligned(64)));
static struct dwu_regs regs[2];
static struct dwu_store store;
static struct dwu_walk walk;
static struct dwu_code_reader reader = {
	.abi = &dwu_abi_x86,
	.text = { dwu_read_code_by_words, &walk },
};
static struct dwu_counts counts;
static struct dwu_walk walk = {
	.salt = 0x3c6ef372fe94f82b,
	.cache = &cache,
	.may_fill = true,
	.is_learning = true,
	.counts = &counts,
	.regs = &regs[0],
	.spare = &regs[1],
	.other_source = DWU_FROM_CODE,
	.reader = &reader,
	.store = &store,
	.ops = &ops,
	.abi = &dwu_abi_x86,
};

unsigned int ours_walk(const struct sample *from, unsigned long *pcs)
{
	unsigned long sp = from->regs[REG_SP];

	sample = from;
	counts = (struct dwu_counts){};
	displacement = (unsigned long)from->stack - sp;
	walk.at = (struct dwu_frame){ from->regs[REG_PC], sp,
				      from->regs[REG_FP], .exact = true };
	walk.stack_first = sp;
	walk.stack_last = sp + from->size - sizeof(long);
	dwu_walk_begin(&walk, find);
	return dwu_walk_run(&walk, pcs, MAX_DEPTH, follow, find);
}

void ours_forget(void)
{
	memset(&cache, 0, sizeof(cache));
	memset(&store, 0, sizeof(store));
}

const struct dwu_walk *ours_last_walk(void)
{
	return &walk;
}
