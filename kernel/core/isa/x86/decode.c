// SPDX-License-Identifier: GPL-2.0
/*
 * The length of any x86-64 instruction, the general registers that it writes,
 * and the meaning of the few that open or close a frame.
 */
#include "core/isa/x86/opcodes.h"
#include "core/isa/x86/x86.h"

#define MAX_SIZE 15
#define WORD 8

#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8

/* What else the prefixes say. */
#define HAS_66 1
#define HAS_F3 2
#define HAS_F2 4
#define HAS_VEX 8
#define ODD_ADDRESS 16 /* it is in FS or GS, or is 32 bits wide */

#define AX_DX (1 << DWU_RAX | 1 << DWU_RDX)
#define AX_CX_DX (AX_DX | 1 << DWU_RCX)

/**
 * struct parts - an instruction, as far as it has been taken apart
 * @next: the first byte that has not
 * @modrm: where its ModRM byte is, or would be
 * @rex: the REX prefix, or the same bits from VEX
 * @prefixes: HAS_66 and so on
 * @opcode: its last byte
 * @shape: from opcodes.h
 */
struct parts {
	const u8 *next;
	const u8 *modrm;
	unsigned int rex;
	unsigned int prefixes;
	unsigned int opcode;
	unsigned int shape;
};

static const u8 columns[16] = {
	DWU_RAX, DWU_RCX, DWU_RDX, DWU_RBX, DWU_RSP, DWU_RBP, DWU_RSI, DWU_RDI,
	8,	 9,	  10,	   11,	    12,	     13,      14,      15,
};

static __always_inline u8 column(const struct parts *p, unsigned int field,
				 unsigned int rex_bit)
{
	/* Without REX, the byte registers 4 to 7 are AH, CH, DH and BH. */
	if (p->shape & B && !p->rex)
		return columns[field & 3];
	return columns[(field & 7) + (p->rex & rex_bit ? 8 : 0)];
}

static __always_inline u8 reg_of(const struct parts *p)
{
	return column(p, *p->modrm >> 3, REX_R);
}

static __always_inline u8 rm_of(const struct parts *p)
{
	return column(p, *p->modrm, REX_B);
}

static __always_inline bool is_memory(const struct parts *p)
{
	return *p->modrm < 0xc0;
}

/* Some opcodes use ModRM.reg to choose among a group of operations. */
static __always_inline unsigned int group_of(const struct parts *p)
{
	return *p->modrm >> 3 & 7;
}

/* For one of 1 or 4 bytes, which ends the instruction. */
static __always_inline s32 immediate(const struct parts *p)
{
	return p->shape & IB ? (s8)p->next[-1] : dwu_x86_le32(p->next - 4);
}

/* Steps over the operands, and notes the registers that ModRM writes. */
static __always_inline void take_operands(struct parts *p,
					  struct dwu_insn *insn)
{
	unsigned int size = p->shape & IMMEDIATE;

	p->modrm = p->next;
	if (p->shape & M) {
		unsigned int modrm = *p->next++, base = modrm & 7;

		if (modrm < 0xc0) {
			if (base == 4)
				base = *p->next++ & 7;
			if (modrm & 0x40)
				p->next += 1;
			else if (modrm & 0x80 || base == 5)
				p->next += 4;
		} else if (p->shape & (W & ~M)) {
			insn->clobbers = 1 << rm_of(p);
		}
		if (p->shape & (R & ~M))
			insn->clobbers |= 1 << reg_of(p);
	}
	if (unlikely(p->prefixes & HAS_66) && size == IZ && !(p->rex & REX_W))
		size = IW;
	p->next += size;
}

/* Makes @insn an @op on @reg, if the memory operand is "offset(base)". */
static __always_inline void set_memory(const struct parts *p, enum dwu_op op,
				       u8 reg, struct dwu_insn *insn)
{
	const u8 *at = p->modrm;
	unsigned int mod = *at >> 6, base = *at++ & 7;

	if (base == 4) {
		if ((*at & 0x38) != 0x20 || p->rex & REX_X)
			return;
		base = *at++ & 7;
	}
	if ((!mod && base == 5) || p->prefixes & ODD_ADDRESS)
		return;
	insn->op = op;
	insn->regs[0] = reg;
	insn->base = column(p, base, REX_B);
	insn->offset = mod == 2 ? dwu_x86_le32(at) : mod ? (s8)*at : 0;
	insn->clobbers = 0;
}

static __always_inline void set_sum(struct dwu_insn *insn, enum dwu_op op,
				    u8 reg, u8 base, u8 index, s32 offset)
{
	insn->op = op;
	insn->regs[0] = reg;
	insn->base = base;
	insn->index = index;
	insn->offset = offset;
	insn->clobbers = 0;
}

static __always_inline void move_sp(struct dwu_insn *insn, enum dwu_op op,
				    u8 reg, s32 adjust)
{
	insn->op = op;
	insn->regs[0] = reg;
	insn->base = DWU_RSP;
	insn->moved = DWU_RSP;
	insn->offset = min(adjust, 0);
	insn->adjust = adjust;
}

/* The caller adds the instruction's size to the offset. */
static __always_inline void set_jump(const struct parts *p, enum dwu_op op,
				     struct dwu_insn *insn)
{
	insn->op = op;
	insn->offset = immediate(p);
}

/* mov, add and sub. Bit 1 of the opcode says which operand is written. */
static __always_inline void two_operands(const struct parts *p,
					 struct dwu_insn *insn)
{
	bool to_reg = p->opcode & 2;
	u8 to, from;

	if (!(p->rex & REX_W))
		return;
	if (is_memory(p)) {
		if (p->opcode & 0x80)
			set_memory(p, to_reg ? DWU_OP_LOAD : DWU_OP_STORE,
				   reg_of(p), insn);
		return;
	}
	to = to_reg ? reg_of(p) : rm_of(p);
	from = to_reg ? rm_of(p) : reg_of(p);
	if (p->opcode & 0x80)
		set_sum(insn, DWU_OP_ADD, to, from, DWU_NO_REG, 0);
	else
		set_sum(insn, p->opcode & 0x20 ? DWU_OP_SUB : DWU_OP_ADD, to,
			to, from, 0);
}

static __always_inline void group_80(const struct parts *p,
				     struct dwu_insn *insn)
{
	unsigned int group = group_of(p);

	if (group == 7) /* cmp */
		insn->clobbers = 0;
	else if (!(group % 5) && p->rex & REX_W && p->opcode & 1 &&
		 !is_memory(p)) /* add, sub */
		set_sum(insn, DWU_OP_ADD, rm_of(p), rm_of(p), DWU_NO_REG,
			group ? -(u32)immediate(p) : immediate(p));
}

static __always_inline void group_f6(struct parts *p, struct dwu_insn *insn)
{
	if (group_of(p) >= 4) { /* mul, div */
		insn->clobbers = AX_DX;
	} else if (group_of(p) < 2) { /* test */
		insn->clobbers = 0;
		if (p->shape & B)
			p->next += 1;
		else
			p->next += p->prefixes & HAS_66 ? 2 : 4;
	}
}

static __always_inline void group_ff(const struct parts *p,
				     struct dwu_insn *insn)
{
	if (group_of(p) < 2) /* inc, dec */
		return;
	insn->clobbers = 0;
	if (group_of(p) == 2) {
		insn->op = DWU_OP_CALL;
	} else if (group_of(p) == 6) {
		if (is_memory(p))
			set_memory(p, DWU_OP_COPY, DWU_NO_REG, insn);
		if (insn->base != DWU_RSP)
			move_sp(insn, DWU_OP_STORE, DWU_NO_REG, -WORD);
		insn->moved = DWU_RSP;
		insn->adjust = -WORD;
	} else if (group_of(p) != 4) {
		insn->op = DWU_OP_STOP;
	} else if (*p->modrm == 0x25) { /* jmp *offset(%rip) */
		insn->op = DWU_OP_TAIL_CALL;
	} else if ((*p->modrm & 7) == 4 && is_memory(p) &&
		   p->modrm[1] >= 0xc0) { /* jmp *table(,index,8) */
		insn->op = DWU_OP_SWITCH;
	} else {
		insn->op = DWU_OP_INDIRECT;
		insn->base = is_memory(p) ? DWU_NO_REG : rm_of(p);
	}
}

static __always_inline void one_byte(struct parts *p, struct dwu_insn *insn)
{
	switch (p->opcode) {
	case 0x01:
	case 0x03:
	case 0x29:
	case 0x2b:
	case 0x89:
	case 0x8b:
		return two_operands(p, insn);
	case 0x50 ... 0x57:
		return move_sp(insn, DWU_OP_STORE, column(p, p->opcode, REX_B),
			       -WORD);
	case 0x58 ... 0x5f:
		return move_sp(insn, DWU_OP_LOAD, column(p, p->opcode, REX_B),
			       WORD);
	case 0x68: /* push $immediate, pushf */
	case 0x6a:
	case 0x9c:
		return move_sp(insn, DWU_OP_STORE, DWU_NO_REG, -WORD);
	case 0x8f: /* pop to memory; we could not follow the word onto the stack */
		if (is_memory(p) && (*p->modrm & 7) == 4 &&
		    p->modrm[1] == 0x24 && !(p->rex & REX_B)) {
			insn->op = DWU_OP_STOP;
			break;
		}
		fallthrough;
	case 0x9d: /* popf */
		return move_sp(insn, DWU_OP_LOAD, DWU_NO_REG, WORD);
	case 0xe0 ... 0xe2: /* loop */
		insn->clobbers = 1 << DWU_RCX;
		fallthrough;
	case 0x70 ... 0x7f:
	case 0xe3:
		return set_jump(p, DWU_OP_BRANCH, insn);
	case 0xe8:
		return set_jump(p, DWU_OP_CALL, insn);
	case 0xe9:
	case 0xeb:
		return set_jump(p, DWU_OP_JUMP, insn);
	case 0x80 ... 0x81:
	case 0x83:
		return group_80(p, insn);
	case 0xf6 ... 0xf7:
		return group_f6(p, insn);
	case 0xff:
		return group_ff(p, insn);
	case 0x8d: /* lea */
		if (p->rex & REX_W && is_memory(p))
			set_memory(p, DWU_OP_ADD, reg_of(p), insn);
		break;
	case 0x90 ... 0x97: /* xchg with rax, which is how nop is encoded */
		if (p->opcode != 0x90 || p->rex & REX_B)
			insn->clobbers = 1 | 1 << column(p, p->opcode, REX_B);
		else if (!(p->prefixes & HAS_F3))
			insn->op = DWU_OP_PADDING;
		break;
	case 0xa0 ... 0xa3: /* mov with a 64-bit address */
		p->next += WORD;
		fallthrough;
	case 0x04 ... 0x05: /* arithmetic on rax */
	case 0x0c ... 0x0d:
	case 0x14 ... 0x15:
	case 0x1c ... 0x1d:
	case 0x24 ... 0x25:
	case 0x2c ... 0x2d:
	case 0x34 ... 0x35:
	case 0x98:
	case 0x9f:
		insn->clobbers = 1 << DWU_RAX;
		break;
	case 0x99:
		insn->clobbers = 1 << DWU_RDX;
		break;
	case 0xa4 ... 0xa7: /* strings */
	case 0xaa ... 0xaf:
		insn->clobbers = 1 << DWU_RAX | 1 << DWU_RCX | 1 << DWU_RSI |
				 1 << DWU_RDI;
		break;
	case 0xb0 ... 0xbf: /* mov $immediate */
		if (p->rex & REX_W && p->opcode & 8)
			p->next += 4;
		insn->clobbers = 1 << column(p, p->opcode, REX_B);
		break;
	case 0xc2:
		insn->offset = p->next[-2] | p->next[-1] << 8;
		fallthrough;
	case 0xc3:
		insn->op = DWU_OP_RETURN;
		break;
	case 0xc9: /* leave */
		move_sp(insn, DWU_OP_LOAD, DWU_RBP, WORD);
		insn->base = DWU_RBP;
		break;
	case 0xc8: /* enter, which would take three of our instructions */
		p->next++;
		fallthrough;
	default:
		insn->op = DWU_OP_STOP;
	}
}

static __always_inline void two_bytes(const struct parts *p,
				      struct dwu_insn *insn)
{
	switch (p->opcode) {
	case 0x80 ... 0x8f:
		return set_jump(p, DWU_OP_BRANCH, insn);
	case 0x1e: /* endbr64 marks an entry, as padding does */
	case 0x1f:
		insn->op = DWU_OP_PADDING;
		break;
	case 0x01: /* xgetbv, rdtscp, rdtsc and their like */
	case 0x31 ... 0x33:
		insn->clobbers = AX_CX_DX;
		break;
	case 0x05: /* syscall */
		insn->clobbers = 1 << DWU_RAX | 1 << DWU_RCX | 1 << 11;
		break;
	case 0xa2: /* cpuid */
		insn->clobbers = AX_CX_DX | 1 << DWU_RBX;
		break;
	case 0x2c ... 0x2d: /* only scalars are converted to a register */
		if (!(p->prefixes & (HAS_F2 | HAS_F3)))
			insn->clobbers = 0;
		break;
	case 0x40 ... 0x4f: /* with VEX these work on masks */
	case 0x90 ... 0x99:
		if (p->prefixes & HAS_VEX)
			insn->clobbers = p->opcode == 0x93 ? 1 << reg_of(p) : 0;
		break;
	case 0x7e: /* movq between vectors */
		if (p->prefixes & HAS_F3)
			insn->clobbers = 0;
		break;
	case 0xba: /* bt */
		if (group_of(p) == 4)
			insn->clobbers = 0;
		break;
	case 0xb0 ... 0xb1: /* cmpxchg */
	case 0xc7:
		insn->clobbers |= AX_DX;
		break;
	case 0xc8 ... 0xcf: /* bswap */
		insn->clobbers = 1 << column(p, p->opcode, REX_B);
		break;
	default:
		insn->op = DWU_OP_STOP;
	}
}

/* The later maps are regular, and few of their opcodes write our registers. */
static __always_inline unsigned int shape_in_map(unsigned int map,
						 unsigned int opcode)
{
	switch (map) {
	case 1:
		return two_byte_shapes[opcode];
	case 2: /* movbe, crc32, and bit manipulation */
		return opcode >= 0xf0 && opcode != 0xf3 ? R : M;
	case 3: /* pextr, and rorx */
		if (opcode >= 0x14 && opcode <= 0x17)
			return W | IB;
		return (opcode == 0xf0 ? R : M) | IB;
	case 8: /* AMD's XOP */
		return M | IB;
	case 10:
		return M | IZ;
	default:
		return M;
	}
}

/* Takes 0f, VEX, EVEX or XOP, and the opcode. Returns its map, or 0 for none. */
static __always_inline unsigned int take_escape(struct parts *p, u32 *also)
{
	static const u8 implied[] = { 0, HAS_66, HAS_F3, HAS_F2 };
	unsigned int map = 1, last = p->next[0];

	if (p->opcode == 0x0f) {
		if ((last & ~2) == 0x38)
			map = *p->next++ == 0x38 ? 2 : 3;
		p->opcode = *p->next++;
		return map;
	}

	if (p->opcode == 0xc5) {
		p->rex = 0x40 | (~last >> 5 & REX_R);
		p->next += 1;
	} else if (p->opcode == 0x62 || p->opcode == 0xc4 ||
		   (p->opcode == 0x8f && last & 0x18)) {
		p->rex = 0x40 | (~last >> 5 & 7);
		map = last & (p->opcode == 0x62 ? 7 : 31) ?: 31;
		last = p->next[1];
		p->next += p->opcode == 0x62 ? 3 : 2;
	} else {
		return 0;
	}
	p->prefixes = HAS_VEX | implied[last & 3];
	p->opcode = *p->next++;
	/* blsr and mulx write the register in VEX.vvvv. */
	if (map == 2 && (p->opcode == 0xf3 || p->opcode == 0xf6))
		*also = 1 << columns[~last >> 3 & 15];
	return map;
}

static __always_inline void take_prefixes(struct parts *p)
{
	const u8 *limit = p->next + MAX_SIZE;

	for (;;) {
		p->opcode = *p->next++;
		p->shape = one_byte_shapes[p->opcode];
		if (p->shape != PF)
			return;
		if (unlikely(p->next == limit)) {
			p->shape = S;
			return;
		}
		if (likely(p->opcode >> 4 == 4)) {
			p->rex = p->opcode;
			continue;
		}
		p->rex = 0;
		if (p->opcode == 0x66)
			p->prefixes |= HAS_66;
		else if (p->opcode >= 0xf2)
			p->prefixes |= p->opcode & 1 ? HAS_F3 : HAS_F2;
		else if (p->opcode >> 4 == 6)
			p->prefixes |= ODD_ADDRESS;
	}
}

/* What comes just before an indirect jump says more about it. */
static noinline void look_back(struct dwu_text *text, unsigned long pc,
			       struct dwu_insn *insn)
{
	const u8 *before = dwu_text_at(text, pc - 6, 6);

	if (!before)
		return;
	if (insn->op == DWU_OP_TAIL_CALL) {
		/* A PLT's header: the resolver pops the two words it gets. */
		if (before[0] == 0xff && before[1] == 0x35)
			move_sp(insn, DWU_OP_TAIL_CALL, DWU_NO_REG, 2 * WORD);
	} else if ((before[3] & 0xf8) == 0x48 && before[4] == 0x01 &&
		   before[5] >= 0xc0 && insn->base != DWU_NO_REG) {
		/* An entry of a jump table was added to the table's address. */
		insn->op = DWU_OP_SWITCH;
	}
}

/* Decodes the rest, once the opcode is known. It is in @map, or has one byte. */
static __always_inline void take_rest(struct parts *p, unsigned int map,
				      const u8 *start, struct dwu_insn *insn)
{
	take_operands(p, insn);
	if (p->shape & S) {
		if (map)
			two_bytes(p, insn);
		else
			one_byte(p, insn);
		if (insn->op >= DWU_OP_BRANCH && insn->op <= DWU_OP_CALL &&
		    p->shape & IMMEDIATE)
			insn->offset = (u32)insn->offset + (p->next - start);
	}
	insn->size = p->next - start;
}

static noinline bool decode_any(struct dwu_text *text, unsigned long pc,
				struct dwu_insn *insn)
{
	unsigned int valid = dwu_text_seek(text, pc, MAX_SIZE), map = 0;
	const u8 *start = text->bytes + (pc - text->start);
	struct parts p = { .next = start };
	u32 also = 0;

	take_prefixes(&p);
	if (p.shape == S || p.opcode == 0x8f) {
		map = take_escape(&p, &also);
		if (map)
			p.shape = shape_in_map(map, p.opcode);
	}
	take_rest(&p, map, start, insn);
	insn->clobbers |= also;
	if (insn->size > valid)
		return false;
	if (insn->op == DWU_OP_TAIL_CALL || insn->op == DWU_OP_INDIRECT)
		look_back(text, pc, insn);
	return true;
}

/* Most instructions have one byte of opcode, and no prefix but REX. */
bool dwu_x86_decode(struct dwu_text *text, unsigned long pc,
		    struct dwu_insn *insn)
{
	unsigned long offset = pc - text->start;
	const u8 *start;
	struct parts p;

	*insn = DWU_INSN_INIT;
	if (unlikely(offset >= text->size || text->size - offset < MAX_SIZE))
		return decode_any(text, pc, insn);
	start = text->bytes + offset;
	p = (struct parts){ .next = start };
	if (*start >> 4 == 4)
		p.rex = *p.next++;
	p.opcode = *p.next++;
	p.shape = one_byte_shapes[p.opcode];

	switch (p.opcode) {
	case 0x0f:
		if ((*p.next & 0xf0) != 0x80)
			break;
		insn->op = DWU_OP_BRANCH;
		insn->size = p.next + 5 - start;
		insn->offset = (u32)dwu_x86_le32(p.next + 1) + insn->size;
		return true;
	case 0x62: /* escapes, and what look_back() may change */
	case 0x8f:
	case 0xc4 ... 0xc5:
	case 0xff:
		break;
	default:
		if (p.shape == PF)
			break;
		take_rest(&p, 0, start, insn);
		return true;
	}
	return decode_any(text, pc, insn);
}
