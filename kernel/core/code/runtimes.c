// SPDX-License-Identifier: GPL-2.0
/*
 * All that is known of particular runtimes: the places where they do not call
 * and return as other code does. Each is recognised by its instructions.
 */
#include "core/code/runtimes.h"

#define IS(text, addr, bytes) dwu_text_is(text, addr, bytes, sizeof(bytes) - 1)

/* The most code that clone()'s child has before its exit(), and in that. */
#define CLONE_CHILD_SIZE 80
#define CLONE_EXIT_SIZE 12

/* The same on arm64 as what dwu_interpreter_sp_slot() looks for on x86. */
static bool is_arm64_dispatch(struct dwu_text *text, unsigned long pc)
{
	/* ldr x9, [x21, w8 or w9, uxtw #3]; br x9 */
	if (IS(text, pc - 4, "\xa9\x5a\x68\xf8\x20\x01\x1f\xd6") ||
	    IS(text, pc - 4, "\xa9\x5a\x69\xf8\x20\x01\x1f\xd6"))
		return true;
	/* To a method: stur x20, [x29, #-16]; ldr x8, [x12, #entry]; br x8 */
	return IS(text, pc - 8, "\xb4\x03\x1f\xf8") &&
	       IS(text, pc, "\x00\x01\x1f\xd6");
}

/*
 * HotSpot's interpreter ends each bytecode with a jump to the next, and so has
 * no return in reach. Its frames have a record, but its callers' SP is saved
 * apart, as it grows their frames to hold its locals. If the indirect jump at
 * @pc is that one, returns the offset of the saved SP from FP. Otherwise 0.
 */
int dwu_interpreter_sp_slot(const struct dwu_abi *abi, struct dwu_text *text,
			    unsigned long pc)
{
	if (abi->machine == EM_AARCH64)
		return is_arm64_dispatch(text, pc) ? -8 : 0;
	if (abi->machine != EM_X86_64)
		return 0;
	/* movabs $table, %r10; jmp *(%r10,%rbx,8) */
	if (IS(text, pc - 10, "\x49\xba") && IS(text, pc, "\x41\xff\x24\xda"))
		return -8;
	/* To a method: mov %r13 or %rcx, -16(%rbp); jmp *entry(%rbx) */
	if (IS(text, pc - 4, "\x4c\x89\x6d\xf0\xff\x63") ||
	    IS(text, pc - 4, "\x48\x89\x4d\xf0\xff\x63"))
		return -8;
	return 0;
}

/* It also calls a method by pushing a return address, and jumping. */
bool dwu_is_interpreter_return(const struct dwu_abi *abi, struct dwu_text *text,
			       unsigned long ra)
{
	/* ldur x20, [x29, #-16]; stur xzr, [x29, #-16] */
	if (abi->machine == EM_AARCH64)
		return IS(text, ra, "\xb4\x03\x5f\xf8\xbf\x03\x1f\xf8");
	if (abi->machine != EM_X86_64)
		return false;
	/*
	 * There it takes SP from its frame: "mov -16(%rbp), %rsp", or in later
	 * versions "mov -16(%rbp), %rcx; lea (%rbp,%rcx,8), %rsp".
	 */
	return IS(text, ra, "\x48\x8b\x65\xf0") ||
	       IS(text, ra, "\x48\x8b\x4d\xf0\x48\x8d\x64\xcd\x00");
}

/* Does the code in [@from, @from + @range) have @size of @bytes anywhere? */
static bool has(struct dwu_text *text, unsigned long from, unsigned int range,
		const char *bytes, unsigned int size)
{
	const u8 *code = dwu_text_at(text, from, range);

	for (unsigned int i = 0; code && i + size <= range; i++)
		if (code[i] == (u8)bytes[0] && !memcmp(code + i, bytes, size))
			return true;
	return false;
}

/*
 * Go's mcall() and morestack() leave a goroutine for good. They make the scheduler
 * current by a store to %fs, and start afresh at the top of its stack:
 * "mov offset(%rbx or %r14), %rsp".
 */
bool dwu_is_go_scheduler(const struct dwu_abi *abi, struct dwu_text *text,
			 unsigned long ra)
{
	return abi->machine == EM_X86_64 &&
	       (has(text, ra - 24, 24, "\x48\x8b\x63", 3) ||
		has(text, ra - 24, 24, "\x49\x8b\x66", 3)) &&
	       (has(text, ra - 40, 32, "\x64\x48\x89", 3) ||
		has(text, ra - 40, 32, "\x64\x4c\x89", 3));
}

/* The child's side of clone() goes on to exit(): in glibc, musl and Go. */
static bool is_clone_exit(struct dwu_text *text, unsigned long addr)
{
	return IS(text, addr, "\x48\x89\xc7\xb8\x3c\0\0\0\x0f\x05") ||
	       IS(text, addr, "\x89\xc7\x31\xc0\xb0\x3c\x0f\x05") ||
	       IS(text, addr, "\xbf\x6f\0\0\0\xb8\x3c\0\0\0\x0f\x05");
}

/* _start clears FP, as the ABI asks, and halts if its one call returns. */
static bool is_thread_start(struct dwu_text *text, unsigned long ra)
{
	if (IS(text, ra, "\xf4"))
		return has(text, ra - DWU_TEXT_AHEAD - 2, DWU_TEXT_AHEAD,
			   "\x31\xed", 2);
	return is_clone_exit(text, ra);
}

/*
 * Is @pc in clone(), past its system call? Parent and child both run there, but
 * only the parent has a caller.
 */
static bool is_after_clone(struct dwu_text *text, unsigned long pc)
{
	unsigned long addr = pc - CLONE_EXIT_SIZE;

	if (!has(text, pc - 32, 32, "\x0f\x05", 2) &&
	    !has(text, pc - 63, 32, "\x0f\x05", 2))
		return false;
	for (; addr != pc + CLONE_CHILD_SIZE; addr++) {
		if (!dwu_text_at(text, addr, CLONE_EXIT_SIZE))
			break;
		if (is_clone_exit(text, addr))
			return true;
	}
	return false;
}

/* Is the frame at @pc, in which no way to a caller was found, one that has none? */
bool dwu_is_outermost(const struct dwu_abi *abi, struct dwu_text *text,
		      unsigned long pc, bool exact)
{
	if (abi->machine != EM_X86_64)
		return false;
	return (!exact && is_thread_start(text, pc)) ||
	       is_after_clone(text, pc);
}
