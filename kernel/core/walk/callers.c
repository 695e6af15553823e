// SPDX-License-Identifier: GPL-2.0
#include "core/walk/callers.h"

#include "core/walk/apply.h"
#include "core/walk/reading.h"
#include "core/walk/scan.h"

#define WORD sizeof(long)

/* How far from the PC the function may begin, for each search. */
#define MAX_SWITCHER_SIZE 512
#define MAX_FUNCTION_SIZE 4096
#define DIRECT_REACH (1UL << 31)
/* How far into a function its frame is complete, and the steps in which we look. */
#define MAX_PROLOGUE_SIZE 128
#define PROLOGUE_STEP 32
/* How far before an indirect call its target may be loaded. */
#define MAX_CALL_SETUP 24

/* Does @frame's own rule put its record where its FP points? */
static bool owns_record(struct dwu_walk *w, struct dwu_frame *frame)
{
	struct dwu_found found = w->ops->find(w, frame);
	struct dwu_code_reader *r;
	struct dwu_code_rule rule;
	struct dwu_frame caller;

	if (!dwu_apply_rule_briefly(w, frame, found, &caller)) {
		r = dwu_start_reading(w, false);
		if (!r)
			return false;
		dwu_read_rule(r, frame->pc, false, r->budget, &rule);
		dwu_stop_reading(w);
		if (!rule.method || dwu_code_needs_regs(w->abi, &rule) ||
		    dwu_apply_code_rule(w, frame, &rule, &caller, false))
			return false;
	}
	return caller.sp == frame->fp + w->abi->record + 2 * WORD;
}

/*
 * A function that has switched stacks without setting FP, as Go's do, leaves FP
 * at its caller's record. Below that lies the return address of a call to it.
 */
bool dwu_find_stack_switch(struct dwu_walk *w, struct dwu_code_rule *rule)
{
	unsigned long fp = w->at.fp, target;
	struct dwu_frame caller;

	if (fp % WORD || fp - w->at.sp <= DWU_MAX_SCAN_WORDS * WORD ||
	    !dwu_points_to_code(w, fp + WORD, &caller))
		return false;
	for (int i = 1; i <= DWU_MAX_SCAN_WORDS && dwu_work_left(w) > 0; i++) {
		unsigned long slot = fp - i * WORD;

		/* A direct call does not reach far, and most words are further off. */
		if (!dwu_read_word(w, slot, &target) ||
		    target - w->at.pc + DIRECT_REACH > 2 * DIRECT_REACH ||
		    !dwu_holds_return_address(w, slot, &caller, &target) ||
		    w->at.pc - target >= MAX_SWITCHER_SIZE ||
		    !owns_record(w, &caller))
			continue;
		dwu_record_rule(w->abi, rule);
		rule->cfa_offset = caller.sp - fp;
		rule->fp = 0;
		return true;
	}
	return false;
}

/*
 * A function with neither a return nor a prologue to be found, such as an endless
 * loop in a leaf, is still named by the call that entered it. This looks for that
 * in the first @nr_words of the stack.
 */
bool dwu_find_call(struct dwu_walk *w, int nr_words, struct dwu_code_rule *rule)
{
	struct dwu_frame caller, found;
	struct dwu_code_reader *r;
	unsigned long target;
	bool leads_here;

	for (int i = 0; i < nr_words && dwu_work_left(w) > 0; i++) {
		if (!dwu_holds_return_address(w, w->at.sp + i * WORD, &caller,
					      &target) ||
		    w->at.pc - target + MAX_FUNCTION_SIZE >=
			    2 * MAX_FUNCTION_SIZE)
			continue;
		r = dwu_start_reading(w, false);
		if (!r)
			break;
		r->may_be_case = false;
		leads_here = dwu_read_from_entry(r, target, w->at.pc, rule);
		dwu_stop_reading(w);
		if (leads_here && !dwu_code_needs_regs(w->abi, rule) &&
		    !dwu_apply_code_rule(w, &w->at, rule, &found, false) &&
		    found.sp == caller.sp)
			return true;
	}
	return false;
}

/* Does the function at @entry have CFI, and a frame of @size bytes? */
static bool has_frame_of(struct dwu_walk *w, unsigned long entry, long size,
			 struct dwu_code_rule *rule)
{
	for (int at = 0; at <= MAX_PROLOGUE_SIZE; at += PROLOGUE_STEP) {
		w->work++;
		if (!dwu_rule_from_cfi(w, entry + at, true, rule, NULL))
			break;
		if (rule->cfa_reg != w->abi->sp)
			continue;
		/* LuaJIT has one rule for all its entries, and its traces add to it. */
		if (!at && rule->cfa_offset > WORD && rule->cfa_offset <= size)
			rule->cfa_offset = size;
		if (rule->cfa_offset == size)
			return true;
	}
	return false;
}

/* Likewise, for a function that the code before @ra may have got from a variable. */
static bool calls_frame_of(struct dwu_walk *w, unsigned long ra, long size,
			   struct dwu_code_rule *rule)
{
	unsigned long addr;
	u8 code[MAX_CALL_SETUP];
	s32 offset;

	if (w->reader->text.read(w, ra - sizeof(code), code, sizeof(code)) <
	    sizeof(code))
		return false;
	for (size_t i = 0; i + 1 + sizeof(offset) <= sizeof(code); i++) {
		/* A ModRM byte for "offset(%rip)" */
		if ((code[i] & 0xc7) != 5)
			continue;
		memcpy(&offset, code + i + 1, sizeof(offset));
		addr = ra - sizeof(code) + i + 1 + sizeof(offset) + offset;
		/* A library reaches its own variables through its GOT. */
		for (int loads = 0; loads < 2 && dwu_read_word(w, addr, &addr);
		     loads++)
			if (has_frame_of(w, addr, size, rule))
				return true;
	}
	return false;
}

/*
 * An interpreter jumps to the code that it has generated, which then runs in the
 * interpreter's frame. So look for a call of a function that has CFI, and whose
 * frame would end just at SP.
 */
bool dwu_find_borrowed_frame(struct dwu_walk *w, struct dwu_code_rule *rule)
{
	struct dwu_frame caller;
	unsigned long target;

	for (long size = 2 * WORD;
	     size <= DWU_MAX_SCAN_WORDS * WORD && dwu_work_left(w) > 0;
	     size += DWU_CALL_ALIGN)
		if (dwu_holds_return_address(w, w->at.sp + size - WORD, &caller,
					     &target) &&
		    (target ? has_frame_of(w, target, size, rule) :
			      calls_frame_of(w, caller.pc, size, rule)))
			return true;
	return false;
}
