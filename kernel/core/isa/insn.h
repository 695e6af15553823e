/* SPDX-License-Identifier: GPL-2.0 */
/* Machine code, and an instruction of any architecture as a walk sees it. */
#ifndef DWU_INSN_H
#define DWU_INSN_H

#include "core/isa/abi.h"

#define DWU_TEXT_WINDOW 96
/* The most that dwu_text_at() can give. Decoders may look this far ahead. */
#define DWU_TEXT_AHEAD 32
/* A read of code may stop this much short, so as to end at a whole word. */
#define DWU_TEXT_SLACK 7

/**
 * struct dwu_text - untrusted code, seen through a small window
 * @read: copies up to @size bytes from @addr on, and returns their number
 * @ctx: for @read
 * @big_endian: the byte order of instructions, where they can have either
 * @missed: some code could not be read; it may be readable later
 * @start: the address of @bytes
 * @size: how many of them are valid. Set it to 0 if the code may have changed.
 * @bytes: the window; what lies beyond @size is stale, but safe to look at
 */
struct dwu_text {
	unsigned int (*read)(void *ctx, unsigned long addr, void *buffer,
			     unsigned int size);
	void *ctx;
	bool big_endian;
	bool missed;
	unsigned long start;
	unsigned int size;
	u8 bytes[DWU_TEXT_WINDOW + DWU_TEXT_AHEAD];
};

/* Moves the window if it lacks @size bytes at @addr. Returns how many it has. */
static __always_inline unsigned int
dwu_text_seek(struct dwu_text *text, unsigned long addr, unsigned int size)
{
	unsigned long offset = addr - text->start;

	if (likely(offset < text->size && text->size - offset >= size))
		return text->size - offset;
	text->start = addr;
	text->size = text->read(text->ctx, addr, text->bytes, DWU_TEXT_WINDOW);
	return text->size;
}

/* Returns @size bytes, which stay valid until the next call, or NULL. */
static inline const u8 *dwu_text_at(struct dwu_text *text, unsigned long addr,
				    unsigned int size)
{
	if (dwu_text_seek(text, addr, size) < size)
		return NULL;
	return text->bytes + (addr - text->start);
}

static inline bool dwu_text_is(struct dwu_text *text, unsigned long addr,
			       const void *bytes, unsigned int size)
{
	const u8 *code = dwu_text_at(text, addr, size);

	return code && !memcmp(code, bytes, size);
}

/* Loads and stores are of whole words. Any narrower one is DWU_OP_OTHER. */
enum dwu_op {
	DWU_OP_OTHER,
	DWU_OP_PADDING, /* does nothing, and may lie between functions */
	DWU_OP_ADD, /* regs[0] = base + index + offset; an absent one is 0 */
	DWU_OP_SUB, /* regs[0] = base - index */
	DWU_OP_LOAD, /* regs[0], regs[1] = the words at base + offset */
	DWU_OP_STORE, /* the reverse */
	DWU_OP_COPY, /* the word at base + adjust = that at base + offset */
	/* The rest change the PC. Offsets count from the instruction's start. */
	DWU_OP_BRANCH, /* may jump by offset */
	DWU_OP_JUMP, /* does so */
	DWU_OP_CALL, /* by offset; that is 0 for an indirect call */
	DWU_OP_RETURN, /* to base; with no link register, pops 1 word + offset */
	DWU_OP_TAIL_CALL, /* an indirect jump that surely leaves the function */
	DWU_OP_SWITCH, /* one that surely does not */
	DWU_OP_INDIRECT, /* any other: to base, or through memory */
	DWU_OP_STOP, /* a trap, or no instruction at all */
};

/**
 * struct dwu_insn - what an instruction does to general registers and the PC
 * @op: an &enum dwu_op
 * @size: in bytes
 * @delay: the size of its delay slot, which is decoded separately
 * @regs: see &enum dwu_op. Registers have their DWARF numbers, or %DWU_NO_REG.
 * @base: likewise
 * @index: likewise
 * @moved: whatever @op is, this register becomes the old @base plus @adjust. It
 *	is @base itself for a push, a pop, and pre- or post-indexing.
 * @offset: see &enum dwu_op
 * @adjust: see @moved
 * @clobbers: a bit for each other register that it writes. For a call that is
 *	only the link register, not what the callee may change.
 *
 * Signing a return address counts as no change, as the walk strips them all.
 */
struct dwu_insn {
	u8 op;
	u8 size;
	u8 delay;
	u8 regs[2];
	u8 base;
	u8 index;
	u8 moved;
	s32 offset;
	s32 adjust;
	u32 clobbers;
};

#define DWU_INSN_INIT                                           \
	((struct dwu_insn){ .regs = { DWU_NO_REG, DWU_NO_REG }, \
			    .base = DWU_NO_REG,                 \
			    .index = DWU_NO_REG,                \
			    .moved = DWU_NO_REG })

#endif /* DWU_INSN_H */
