// SPDX-License-Identifier: GPL-2.0
/*
 * x86 code cannot be decoded backwards, so prologues are first sought by their
 * bytes. What is found here is only a candidate, which the reader then checks.
 */
#include "core/isa/x86/x86.h"

/* How many bytes before and after a place are looked at. */
#define BEFORE 5
#define AFTER 5
/* How far apart two instructions of one prologue can be. */
#define MAX_GAP 24
#define MAX_PUSHES 8
#define MAX_PUSH_SIZE 2
/* How much is read at a time. */
#define STRIDE 256

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* rbx, rbp, or one of r12 to r15 */
static bool is_saving_push(const u8 *at)
{
	return at[0] == 0x53 || at[0] == 0x55 ||
	       (at[0] == 0x41 && (at[1] & 0xfc) == 0x54);
}

/* Do the bytes before @at look like the end of a function, or like endbr64? */
static bool follows_boundary(const u8 *at)
{
	return at[-1] == 0xc3 || at[-1] == 0xcc || at[-1] == 0x90 || !at[-1] ||
	       at[-1] == 0xfa || at[-2] == 0xeb || (at[-5] & 0xfe) == 0xe8;
}

static __always_inline u64 has_zero_byte(u64 word)
{
	return (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
}

static __always_inline u64 le64_at(const u8 *at)
{
	return (u32)dwu_x86_le32(at) | (u64)(u32)dwu_x86_le32(at + 4) << 32;
}

/*
 * Tests 8 places at once for a byte that opens_frame() needs. Sets the top bit
 * of a byte for each place that is worth a closer look.
 */
static __always_inline u64 likely_places(const u8 *at)
{
	u64 here = le64_at(at), next = le64_at(at + 1);
	u64 third = le64_at(at + 2);

	return has_zero_byte(third ^ EACH_BYTE(0xec)) |
	       has_zero_byte((here ^ EACH_BYTE(0x50)) & EACH_BYTE(0xf8)) |
	       has_zero_byte((next ^ EACH_BYTE(0x8d)) |
			     ((third ^ EACH_BYTE(0x24)) & EACH_BYTE(0x3f))) |
	       has_zero_byte((here ^ EACH_BYTE(0x41)) |
			     ((next ^ EACH_BYTE(0x54)) & EACH_BYTE(0xfc)));
}

/* Likewise for opens_large_frame(), whose third byte is e5 or ec. */
static __always_inline u64 likely_large_places(const u8 *at)
{
	return has_zero_byte((le64_at(at + 2) | EACH_BYTE(0xe5 ^ 0xec)) ^
			     EACH_BYTE(0xe5 | 0xec));
}

/* "sub $n, %rsp", or "mov %rsp, %rbp" after "push %rbp" */
static __always_inline bool opens_large_frame(const u8 *at)
{
	if (at[0] != 0x48)
		return false;
	if ((at[1] & 0xfd) == 0x81)
		return at[2] == 0xec;
	return at[-1] == 0x55 && ((at[1] == 0x89 && at[2] == 0xe5) ||
				  (at[1] == 0x8b && at[2] == 0xec));
}

static bool opens_frame(const u8 *at, unsigned long addr)
{
	if (opens_large_frame(at))
		return true;
	/* lea -n(%rsp), %rsp */
	if (at[0] == 0x48)
		return !memcmp(at, "\x48\x8d\xa4\x24", 4) ||
		       (!memcmp(at, "\x48\x8d\x64\x24", 4) && at[4] & 0x80);
	/* Any push will do to align SP. */
	if (at[0] >= 0x50 && at[0] <= 0x52)
		return follows_boundary(at) &&
		       (!(addr % 16) || at[-1] == 0xc3 || at[-1] == 0xfa);
	if (!is_saving_push(at) || at[-1] == 0x41)
		return false;
	return is_saving_push(at + 1 + (at[0] == 0x41)) ||
	       (follows_boundary(at) && (!(addr % 16) || at[-1]));
}

/* Is there only straight code, which leaves SP alone, from @addr up to @end? */
static bool leads_to(struct dwu_text *text, unsigned long addr,
		     unsigned long end)
{
	struct dwu_insn insn;

	for (; addr < end; addr += insn.size)
		if (!dwu_x86_decode(text, addr, &insn) ||
		    insn.op >= DWU_OP_BRANCH || insn.op == DWU_OP_PADDING ||
		    insn.adjust > 0)
			return false;
	return addr == end;
}

/* Compilers mix other instructions in among the pushes, in up to @gap bytes. */
static unsigned long first_push(struct dwu_text *text, unsigned long addr,
				unsigned int gap)
{
	unsigned int pushes = 0;

	for (unsigned long at = addr - 1;
	     addr - at <= gap && pushes < MAX_PUSHES; at--) {
		const u8 *bytes =
			dwu_text_at(text, addr - MAX_GAP - 1, MAX_GAP + 3);

		if (!bytes)
			break;
		bytes += at - (addr - MAX_GAP - 1);
		if (is_saving_push(bytes) &&
		    (bytes[-1] != 0x41 || bytes[0] != 0x55) &&
		    leads_to(text, at, addr)) {
			addr = at;
			pushes++;
		}
	}
	return addr;
}

/* Returns the last of @count places from @bytes on that opens a frame, or -1. */
static __always_inline int last_opening(const u8 *bytes, unsigned long addr,
					int count, bool only_large)
{
	for (int first = (count - 1) & ~7; first >= 0; first -= 8) {
		u64 places = only_large ? likely_large_places(bytes + first) :
					  likely_places(bytes + first);

		while (unlikely(places)) {
			unsigned int bit = fls64(places) - 1;
			int at = first + bit / 8;

			if (at < count &&
			    (only_large ? opens_large_frame(bytes + at) :
					  opens_frame(bytes + at, addr + at)))
				return at;
			places -= BIT_ULL(bit);
		}
	}
	return -1;
}

unsigned long dwu_x86_find_prologue(struct dwu_text *text, unsigned long low,
				    unsigned long high, bool only_large)
{
	u8 buffer[BEFORE + STRIDE + AFTER + DWU_TEXT_SLACK] = {};
	const u8 *bytes = buffer + BEFORE;
	unsigned int count = STRIDE;

	while (high > low && count) {
		unsigned int size;
		int at;

		count = min_t(unsigned long, high - low, count);
		size = BEFORE + count + AFTER;
		/* Near the start of a mapping, go on in smaller steps. */
		if (text->read(text->ctx, high - count - BEFORE, buffer,
			       size + DWU_TEXT_SLACK) < size) {
			count /= 2;
			continue;
		}
		high -= count;
		at = only_large ? last_opening(bytes, high, count, true) :
				  last_opening(bytes, high, count, false);
		if (at >= 0)
			return first_push(text, high + at,
					  only_large ? MAX_PUSH_SIZE : MAX_GAP);
	}
	return 0;
}
