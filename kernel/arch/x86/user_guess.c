// SPDX-License-Identifier: GPL-2.0
/*
 * x86-64 user frames with no CFI. Any word on a stack may be a stale return
 * address, so each way of finding the caller wants evidence from the code, and
 * the ways are tried from the surest to the least sure.
 */
#include "core/walk/guess.h"

#define WORD 8
#define REG_RBP 6
#define REG_RSP 7

/* How far a function's code, and its saved registers, are taken to reach. */
#define MAX_FUNCTION_SIZE 4096
#define MAX_STUB_SIZE 128
#define MAX_GUESSED_WORDS 24
#define MAX_PROLOGUE_INSNS 20
#define MAX_FRAME_SIZE (1 << 20)

/* Instructions, as the little-endian numbers that their bytes make. */
#define ENDBR64 0xfa1e0ff3
#define PUSH_RBP 0x55
#define MOV_RSP_RBP 0xe58948
#define MOV_RSP_RBP_ALT 0xec8b48
#define SUB_IMM8_RSP 0xec8348
#define ADD_8_RSP_RET 0xc308c48348
#define JMP_RIP_INDIRECT 0x25ff
#define CALL_RIP_INDIRECT 0x15ff
#define PUSH_RIP_INDIRECT 0x35ff
#define BND_PREFIX 0xf2

#define UCONTEXT_GREGS 40

struct candidate {
	unsigned long ra;
	/* What was called: 0 if that is not known. */
	unsigned long target;
	bool has_cfi;
	bool after_call;
};

static bool starts_with(unsigned long code, unsigned long bytes,
			unsigned int size)
{
	return !((code ^ bytes) << (WORD - size) * 8);
}

/* Gets 8 bytes of code, padded with zeros where the mapping ends. */
static bool read_code(struct dwu_walk *w, unsigned long addr,
		      unsigned long *code)
{
	if (dwu_read_word(w, addr, code))
		return true;
	if (!dwu_read_word(w, addr & ~(WORD - 1UL), code))
		return false;
	*code >>= addr % WORD * 8;
	return true;
}

static unsigned long code_at(struct dwu_walk *w, unsigned long addr)
{
	unsigned long code;

	return read_code(w, addr, &code) ? code : 0;
}

/* "mov $__NR_rt_sigreturn, %rax; syscall", or the same with %eax */
bool dwu_arch_is_sigreturn(struct dwu_walk *w, unsigned long pc)
{
	unsigned long code = code_at(w, pc);

	return starts_with(code, 0x050f0000000fb8, 7) ||
	       (code == 0x0f0000000fc0c748 && (u8)code_at(w, pc + 8) == 0x05);
}

bool dwu_arch_distrusts(const struct dwu_table *table,
			const struct dwu_rule *rule)
{
	return false;
}

static bool in_sigreturn(struct dwu_walk *w)
{
	static const u8 offsets[] = { 0, 5, 7, 9 };
	unsigned int count = w->at.exact ? ARRAY_SIZE(offsets) : 1;

	for (unsigned int i = 0; i < count; i++)
		if (dwu_arch_is_sigreturn(w, w->at.pc - offsets[i]))
			return true;
	return false;
}

static bool by_signal_frame(struct dwu_walk *w, struct dwu_frame *caller,
			    struct dwu_regs *regs)
{
	/* The DWARF numbers of struct sigcontext's fields; rip comes next. */
	static const u8 order[] = { 8, 9, 10, 11, 12, 13, 14, 15,
				    5, 4, 6,  3,  1,  0,  2,  7 };
	unsigned long addr = w->at.sp + UCONTEXT_GREGS;

	for (unsigned int i = 0; i < ARRAY_SIZE(order); i++, addr += WORD)
		if (!dwu_read_word(w, addr, &regs->r[order[i]]))
			return false;
	regs->known = GENMASK_ULL(15, 0);
	caller->sp = regs->r[REG_RSP];
	caller->fp = regs->r[REG_RBP];
	caller->exact = true;
	return dwu_read_word(w, addr, &caller->pc);
}

/* If @addr is a PLT entry, returns where it leads. */
static unsigned long skip_plt(struct dwu_walk *w, unsigned long addr)
{
	unsigned long at = addr, code = code_at(w, at), target;

	if (starts_with(code, ENDBR64, 4))
		code = code_at(w, at += 4);
	if ((u8)code == BND_PREFIX)
		code = code_at(w, ++at);
	if (starts_with(code, JMP_RIP_INDIRECT, 2) &&
	    dwu_read_word(w, at + 6 + (s32)(code >> 16), &target))
		return target;
	return addr;
}

/* Do the first @size bytes of @code make one indirect call? */
static bool is_indirect_call(unsigned long code, unsigned int size)
{
	u8 modrm = code >> 8, mod = modrm >> 6, rm = modrm & 7;
	bool has_sib = mod != 3 && rm == 4;
	u8 base = has_sib ? code >> 16 & 7 : rm;
	unsigned int length = 2 + has_sib;

	if (mod == 1)
		length += 1;
	else if (mod == 2 || (!mod && base == 5))
		length += 4;
	return (u8)code == 0xff && (modrm >> 3 & 7) == 2 && length == size;
}

static void find_call(struct dwu_walk *w, struct candidate *c)
{
	unsigned long before, target;
	s32 distance;

	if (!dwu_read_word(w, c->ra - WORD, &before))
		return;
	distance = before >> 32;

	if ((u8)(before >> 24) == 0xe8)
		c->target = skip_plt(w, c->ra + distance);
	else if ((u16)(before >> 16) == CALL_RIP_INDIRECT &&
		 dwu_read_word(w, c->ra + distance, &target))
		c->target = target;

	c->after_call = c->target;
	for (unsigned int size = 2; size < WORD; size++)
		c->after_call |=
			is_indirect_call(before >> (WORD - size) * 8, size);
}

/* Returns false if the word at @slot is not an address in code. */
static bool read_candidate(struct dwu_walk *w, unsigned long slot,
			   struct candidate *c)
{
	struct dwu_frame frame = { .sp = slot + WORD };
	const struct dwu_rule *rule;

	if (!dwu_read_word(w, slot, &frame.pc))
		return false;
	rule = w->ops->find(w, &frame);
	if (!rule)
		return false;
	*c = (struct candidate){
		.ra = frame.pc,
		.has_cfi = rule->kind < DWU_RULE_NO_CFI,
	};
	return true;
}

static bool read_call(struct dwu_walk *w, unsigned long slot,
		      struct candidate *c)
{
	if (!read_candidate(w, slot, c))
		return false;
	find_call(w, c);
	return c->after_call;
}

static bool return_from(struct dwu_frame *caller, unsigned long slot,
			const struct candidate *c, unsigned long fp)
{
	caller->pc = c->ra;
	caller->sp = slot + WORD;
	caller->fp = fp;
	return true;
}

/* Returns a bit for each word of the stack where the return address may be. */
static unsigned int slots_by_instruction(struct dwu_walk *w)
{
	unsigned long pc = w->at.pc, code;

	/* A fault on a page of code is mostly at the target of a call. */
	if (!read_code(w, pc, &code))
		return 1;

	if ((u8)code == BND_PREFIX || starts_with(code, 0xc3f3, 2))
		code >>= 8;
	if ((u8)code == 0xc3 || (u8)code == PUSH_RBP ||
	    starts_with(code, 0x08000000 | SUB_IMM8_RSP, 4))
		return 1;
	if (starts_with(code, MOV_RSP_RBP, 3) ||
	    starts_with(code, MOV_RSP_RBP_ALT, 3))
		return 2;

	/* A PLT: what lazy binding has pushed so far is no address in code. */
	if (starts_with(code, JMP_RIP_INDIRECT, 2) ||
	    starts_with(code, PUSH_RIP_INDIRECT, 2))
		return 7;
	if (starts_with(code, ENDBR64, 4))
		return 1;
	if ((u8)code == 0x68 &&
	    ((u8)(code >> 40) == 0xe9 || (u8)(code >> 40) == BND_PREFIX))
		return 1;
	if ((u8)code == 0xe9 && (u8)code_at(w, pc - 5) == 0x68)
		return 2;
	if (starts_with(code, 0xbb41, 2) && code >> 48 == JMP_RIP_INDIRECT)
		return 1;
	if (starts_with(code, PUSH_RIP_INDIRECT << 16 | 0x5341UL, 4))
		return 1;

	/* _init and _fini: a few instructions, then "add $8, %rsp; ret". */
	for (unsigned int i = 0; i <= 16; i++)
		if (starts_with(code_at(w, pc + i), ADD_8_RSP_RET, 5))
			return 2;
	return 0;
}

static bool by_slots(struct dwu_walk *w, struct dwu_frame *caller,
		     unsigned int slots)
{
	unsigned long slot = w->at.sp;
	struct candidate c;

	for (; slots; slots >>= 1, slot += WORD)
		if (slots & 1 && read_call(w, slot, &c))
			return return_from(caller, slot, &c, w->at.fp);
	return false;
}

/*
 * Follows the pushes with which the function at @addr begins, up to the PC.
 * Returns the bytes that they take, or -1 if it sets up a frame pointer.
 */
static long measure_prologue(struct dwu_walk *w, unsigned long addr,
			     long *rbp_depth)
{
	long depth = 0;

	*rbp_depth = 0;
	for (int i = 0; i < MAX_PROLOGUE_INSNS && addr < w->at.pc; i++) {
		unsigned long code = code_at(w, addr);

		if (starts_with(code, ENDBR64, 4)) {
			addr += 4;
		} else if ((code & 0xf8) == 0x50 || (code & 0xf8ff) == 0x5041) {
			depth += WORD;
			if ((u8)code == PUSH_RBP)
				*rbp_depth = depth;
			addr += (u8)code == 0x41 ? 2 : 1;
		} else if (starts_with(code, SUB_IMM8_RSP, 3)) {
			depth += (u8)(code >> 24);
			addr += 4;
		} else {
			return starts_with(code, MOV_RSP_RBP, 3) ? -1 : depth;
		}
	}
	return depth;
}

/* Could the PC be in the function at @entry? */
static bool may_be_entry(struct dwu_walk *w, unsigned long entry)
{
	struct dwu_frame frame = { .pc = entry, .exact = true };
	unsigned long distance = w->at.pc - entry;
	const struct dwu_rule *rule;

	if (distance >= MAX_FUNCTION_SIZE)
		return false;
	/* glibc's clone() ends its FDE before the system call. */
	rule = w->ops->find(w, &frame);
	return rule &&
	       (rule->kind >= DWU_RULE_NO_CFI || distance < MAX_STUB_SIZE);
}

/*
 * Looks for the return address of a call to just before the PC, at the very
 * depth that the prologue there accounts for.
 */
static bool by_prologue(struct dwu_walk *w, struct dwu_frame *caller)
{
	unsigned long slot = w->at.sp, fp = w->at.fp, framed = 0;
	struct candidate c;
	long rbp_depth;

	/* The frame pointer wins if its function begins nearer to the PC. */
	if (read_call(w, fp + WORD, &c) && c.target <= w->at.pc)
		framed = c.target;

	for (long depth = 0; depth < MAX_GUESSED_WORDS * WORD;
	     depth += WORD, slot += WORD) {
		if (!read_candidate(w, slot, &c) || (depth && !c.has_cfi))
			continue;
		find_call(w, &c);
		if (c.target <= framed || !may_be_entry(w, c.target) ||
		    measure_prologue(w, c.target, &rbp_depth) != depth)
			continue;
		if (rbp_depth && !dwu_read_word(w, slot - rbp_depth, &fp))
			return false;
		return return_from(caller, slot, &c, fp);
	}
	return false;
}

static bool is_near_above(unsigned long addr, unsigned long base)
{
	return addr - base < MAX_FRAME_SIZE && !(addr % WORD);
}

/*
 * Runtimes make frames that no call made, and link one stack to another. So it
 * is enough that the chain looks whole, or that there was a call.
 */
static bool by_frame_pointer(struct dwu_walk *w, struct dwu_frame *caller)
{
	unsigned long fp = w->at.fp, next;
	struct candidate c;

	/* Just below SP are frames that have returned. */
	if (fp % WORD || w->at.sp - fp - 1 < 256 ||
	    !dwu_read_word(w, fp, &next) || next == fp ||
	    !read_candidate(w, fp + WORD, &c))
		return false;

	/* A goroutine's chain ends so, and is reached from another stack. */
	if (!next && !c.has_cfi)
		return return_from(caller, fp + WORD, &c, 0);

	if (!is_near_above(fp, w->at.sp & ~(WORD - 1UL)) ||
	    (next && !is_near_above(next, fp))) {
		find_call(w, &c);
		if (!c.after_call && !dwu_arch_is_sigreturn(w, c.ra) &&
		    dwu_read_word(w, c.ra - WORD, &fp))
			return false;
	}
	return return_from(caller, w->at.fp + WORD, &c, next);
}

/* A leaf that was called through a pointer, from code that has CFI. */
static bool by_top_of_stack(struct dwu_walk *w, struct dwu_frame *caller)
{
	struct candidate c;

	return read_call(w, w->at.sp, &c) && c.has_cfi && !c.target &&
	       return_from(caller, w->at.sp, &c, w->at.fp);
}

/* makecontext() and its like put a return address where no call was made. */
static bool is_planted(struct dwu_walk *w)
{
	struct candidate c = { .ra = w->at.pc };

	if (w->at.exact || w->at.source != DWU_FROM_DWARF)
		return false;
	find_call(w, &c);
	return !c.after_call && code_at(w, c.ra - WORD);
}

enum dwu_end dwu_arch_user_guess(struct dwu_walk *w, struct dwu_frame *caller,
				 struct dwu_regs *regs)
{
	bool in_chain = !w->at.exact && w->at.source == DWU_FROM_FALLBACK;
	bool has_cfi = dwu_cached_kind(w->rule) < DWU_RULE_NO_CFI;
	bool found;

	if (in_sigreturn(w))
		found = by_signal_frame(w, caller, regs);
	else if (has_cfi)
		found = by_frame_pointer(w, caller);
	else if (in_chain && !w->at.fp)
		return DWU_END_COMPLETE;
	else if (in_chain)
		found = by_frame_pointer(w, caller) || by_prologue(w, caller);
	else if (w->at.exact)
		found = by_slots(w, caller, slots_by_instruction(w)) ||
			by_prologue(w, caller) || by_frame_pointer(w, caller) ||
			by_top_of_stack(w, caller);
	else
		found = !is_planted(w) &&
			(by_prologue(w, caller) || by_frame_pointer(w, caller));
	return found ? DWU_GOING : DWU_END_NO_CFI;
}
