// SPDX-License-Identifier: GPL-2.0
/*
 * All that is known of particular runtimes: the places where they do not call
 * and return as other code does. Each is recognised by its instructions.
 */
#include "core/code/runtimes.h"

#define IS(text, addr, bytes) dwu_text_is(text, addr, bytes, sizeof(bytes) - 1)

/* How far before its call a thread's first function clears the frame pointer. */
#define MAX_START_SIZE 32

/*
 * HotSpot's interpreter ends each bytecode with a jump to the next, and so has
 * no return in reach. Its frames have a record, but its callers' SP is saved
 * apart, as it grows their frames to hold its locals. If the indirect jump at
 * @pc is that one, returns the offset of the saved SP from FP. Otherwise 0.
 */
int dwu_interpreter_sp_slot(const struct dwu_abi *abi, struct dwu_text *text,
			    unsigned long pc)
{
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
	if (abi->machine != EM_X86_64)
		return false;
	/*
	 * There it takes SP from its frame: "mov -16(%rbp), %rsp", or in later
	 * versions "mov -16(%rbp), %rcx; lea (%rbp,%rcx,8), %rsp".
	 */
	return IS(text, ra, "\x48\x8b\x65\xf0") ||
	       IS(text, ra, "\x48\x8b\x4d\xf0\x48\x8d\x64\xcd\x00");
}

/* Every goroutine returns to the middle of "nop; call goexit1; nop". */
static bool is_goexit(struct dwu_text *text, unsigned long ra)
{
	return IS(text, ra - 1, "\x90\xe8") && IS(text, ra + 5, "\x90\xcc");
}

/*
 * _start and the child's side of clone() clear the frame pointer, as the ABI
 * asks. Then they make one call, and halt or exit if that returns.
 */
static bool is_thread_start(struct dwu_text *text, unsigned long ra)
{
	if (!IS(text, ra, "\xf4") &&
	    !IS(text, ra, "\x48\x89\xc7\xb8\x3c\0\0\0\x0f\x05") &&
	    !IS(text, ra, "\x89\xc7\x31\xc0\xb0\x3c\x0f\x05"))
		return false;
	for (unsigned long at = ra - MAX_START_SIZE - 2; at < ra - 2; at++)
		if (IS(text, at, "\x31\xed"))
			return true;
	return false;
}

/* Is the frame at the return address @ra one that has no caller? */
bool dwu_is_outermost(const struct dwu_abi *abi, struct dwu_text *text,
		      unsigned long ra)
{
	return abi->machine == EM_X86_64 &&
	       (is_goexit(text, ra) || is_thread_start(text, ra));
}
