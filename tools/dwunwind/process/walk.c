// SPDX-License-Identifier: GPL-2.0
#include "walk.h"

#include <limits.h>

#include "core/walk/learn.h"
#include "core/walk/run.h"
#include "core/walk/user.h"

#if defined(__x86_64__)
const struct dwu_abi *const machine_abi = &dwu_abi_x86;
#elif defined(__aarch64__)
const struct dwu_abi *const machine_abi = &dwu_abi_arm64;
#elif defined(__riscv)
const struct dwu_abi *const machine_abi = &dwu_abi_riscv;
#else
const struct dwu_abi *const machine_abi = &dwu_abi_sh;
#endif

/* The length of an SVE vector in 64-bit words, on which frame sizes depend. */
#define ARM64_VG 46

#define live_of(walk) container_of(walk, struct live_walk, w)

/* Every task's signatures take the same bits, so ours can strip them. */
static unsigned long strip_signature(unsigned long address)
{
#ifdef __aarch64__
	register unsigned long lr asm("x30") = address;

	asm("hint #7" /* xpaclri */ : "+r"(lr));
	address = lr;
#endif
	return address;
}

static struct dwu_found find_rule(struct dwu_walk *w, struct dwu_frame *frame)
{
	const struct dwu_table *table = NULL;
	struct site site;

	frame->pc = strip_signature(frame->pc);
	if (!space_site(live_of(w)->space, dwu_frame_site(frame), &site))
		return (struct dwu_found){};
	if (site.file->image && !live_of(w)->space->hide_cfi)
		table = table_at(site.file->tables, site.file->image,
				 site.file->name, site.offset);
	if (!table)
		return (struct dwu_found){ &dwu_rule_no_cfi };
	return dwu_user_rule(w, frame, table, site.offset + !frame->exact);
}

static bool read_memory(struct dwu_walk *w, unsigned long address,
			unsigned int size, unsigned long *value)
{
	return space_read(live_of(w)->space, address, size, value);
}

static void first_regs(struct dwu_walk *w, struct dwu_regs *regs)
{
	*regs = live_of(w)->state->regs;
}

static unsigned long stack_base(struct dwu_walk *w)
{
	return live_of(w)->state->start_stack;
}

static bool pseudo_reg(struct dwu_walk *w, u64 reg, unsigned long *value)
{
	*value = live_of(w)->state->vector_size / sizeof(u64);
	return reg == ARM64_VG && *value;
}

static struct dwu_code_key code_key(struct dwu_walk *w, unsigned long pc)
{
	struct site site;

	if (!space_site(live_of(w)->space, pc, &site) || !site.file->image)
		return (struct dwu_code_key){ pc + w->salt,
					      .is_generated = true };
	return (struct dwu_code_key){
		(uintptr_t)site.file * get_random_u64() + site.offset, true
	};
}

void live_walk_begin(struct live_walk *walk, struct space *space,
		     const struct state *state)
{
	static const struct dwu_walk_ops ops = {
		.find = find_rule,
		.read = read_memory,
		.first_regs = first_regs,
		.stack_base = stack_base,
		.pseudo_reg = pseudo_reg,
		.code_key = code_key,
	};
	static struct dwu_cache cache;
	static struct dwu_store store;
	static struct dwu_code_reader reader;
	static struct dwu_counts counts;

	walk->space = space;
	walk->state = state;
	walk->w = (struct dwu_walk){
		.at = { state->pc, state->sp, state->regs.r[machine_abi->fp],
			.exact = true },
		.stack_last = ULONG_MAX / 2,
		.salt = space->salt,
		.cache = &cache,
		.may_fill = true,
		.is_learning = true,
		.counts = &counts,
		.regs = &walk->regs[0],
		.spare = &walk->regs[1],
		.other_source = DWU_FROM_CODE,
		.reader = &reader,
		.store = &store,
		.ops = &ops,
		.abi = machine_abi,
	};
	dwu_code_reader_init(&reader, machine_abi, dwu_read_code_by_words,
			     &walk->w);
	dwu_walk_begin(&walk->w, find_rule);
}

void live_walk_check_cfi(struct live_walk *walk)
{
	dwu_check_cfi(&walk->w);
	live_walk_begin(walk, walk->space, walk->state);
}

static enum dwu_pause follow(struct dwu_walk *w, struct dwu_output *out)
{
	return dwu_follow(w, out, dwu_read_word, dwu_read_word,
			  strip_signature);
}

unsigned int live_walk_run(struct live_walk *walk, unsigned long *store,
			   unsigned int size)
{
	return dwu_walk_run(&walk->w, store, size, follow, find_rule);
}
