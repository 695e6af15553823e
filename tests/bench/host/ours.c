// SPDX-License-Identifier: GPL-2.0
/* The module's walk of a user stack, with plain loads for its reads. */
#include <sys/mman.h>

#include "bench.h"
#include "core/walk/run.h"
#include "core/walk/user.h"

#define HUGE_PAGE (2 << 20)

/* The module has these in the kernel's direct map, which is made of huge pages. */
struct state {
	const struct sample *sample;
	/* From an address in the stack to its copy. */
	unsigned long displacement;
	struct dwu_walk walk;
	struct dwu_counts counts;
	struct dwu_regs regs[2];
	struct dwu_cache cache __attribute__((aligned(64)));
	struct dwu_store store;
};

static struct state *our;

_Static_assert(sizeof(*our) <= HUGE_PAGE, "it needs a second page");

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
	return read_memory(our->sample, addr, size, value);
}

static __always_inline bool peek(struct dwu_walk *w, unsigned long addr,
				 unsigned long *value)
{
	memcpy(value, (void *)(addr + our->displacement), sizeof(*value));
	return true;
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	regs->known = GENMASK_ULL(REG_PC - 1, 0);
	memcpy(regs->r, our->sample->regs, sizeof(our->sample->regs));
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

static __attribute__((constructor)) void set_up(void)
{
	static struct dwu_code_reader reader;

	our = aligned_alloc(HUGE_PAGE, HUGE_PAGE);
	if (!our)
		err(1, "aligned_alloc");
	madvise(our, HUGE_PAGE, MADV_HUGEPAGE);
	memset(our, 0, sizeof(*our));
	dwu_code_reader_init(&reader, &dwu_abi_x86, dwu_read_code_by_words,
			     &our->walk);
	our->walk = (struct dwu_walk){
		.salt = 0x3c6ef372fe94f82b,
		.cache = &our->cache,
		.may_fill = true,
		.is_learning = true,
		.counts = &our->counts,
		.regs = &our->regs[0],
		.spare = &our->regs[1],
		.other_source = DWU_FROM_CODE,
		.reader = &reader,
		.store = &our->store,
		.ops = &ops,
		.abi = &dwu_abi_x86,
	};
}

unsigned int ours_walk(const struct sample *from, unsigned long *pcs)
{
	unsigned long sp = from->regs[REG_SP];
	struct dwu_walk *w = &our->walk;

	our->sample = from;
	our->displacement = (unsigned long)from->stack - sp;
	w->at = (struct dwu_frame){ from->regs[REG_PC], sp, from->regs[REG_FP],
				    .exact = true };
	w->stack_first = sp;
	w->stack_last = sp + from->size - sizeof(long);
	dwu_walk_begin(w, find);
	return dwu_walk_run(w, pcs, MAX_DEPTH, follow, find);
}

void ours_forget(void)
{
	memset(&our->cache, 0, sizeof(our->cache));
	memset(&our->store, 0, sizeof(our->store));
	our->counts = (struct dwu_counts){};
}

/* Its counts add up until ours_forget(). */
const struct dwu_walk *ours_last_walk(void)
{
	return &our->walk;
}

/* Has any walk since the last call taken a frame from elsewhere than CFI? */
bool ours_has_fallen_back(void)
{
	unsigned long count = dwu_count_fallback(&our->counts);

	memset(our->counts.frames, 0, sizeof(our->counts.frames));
	return count;
}
