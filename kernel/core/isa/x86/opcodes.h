/* SPDX-License-Identifier: GPL-2.0 */
/* The shape of each x86-64 opcode, for decode.c alone. */
#ifndef DWU_X86_OPCODES_H
#define DWU_X86_OPCODES_H

#include "core/base.h"

enum {
	/* The immediate's size: 1, 2 or 4 bytes. A 66 prefix halves IZ. */
	IB = 1,
	IW = 2,
	IZ = 4,
	IMMEDIATE = 7,
	PF = 7, /* is a prefix, and no opcode */
	M = 1 << 3, /* has a ModRM byte */
	R = 1 << 4 | M, /* writes the general register in ModRM.reg */
	W = 1 << 5 | M, /* writes the one in ModRM.rm */
	B = 1 << 6, /* writes a single byte */
	S = 1 << 7, /* does more than this table can say */
};

/* clang-format off */
static const u8 one_byte_shapes[256] = {
/* 00 */ W|B, W|S, R|B, R|S, IB|S, IZ|S, S, S,
/* 08 */ W|B, W, R|B, R, IB|S, IZ|S, S, S,
/* 10 */ W|B, W, R|B, R, IB|S, IZ|S, S, S,
/* 18 */ W|B, W, R|B, R, IB|S, IZ|S, S, S,
/* 20 */ W|B, W, R|B, R, IB|S, IZ|S, PF, S,
/* 28 */ W|B, W|S, R|B, R|S, IB|S, IZ|S, PF, S,
/* 30 */ W|B, W, R|B, R, IB|S, IZ|S, PF, S,
/* 38 */ M, M, M, M, IB, IZ, PF, S,
/* 40 */ PF, PF, PF, PF, PF, PF, PF, PF,
/* 48 */ PF, PF, PF, PF, PF, PF, PF, PF,
/* 50 */ S, S, S, S, S, S, S, S,
/* 58 */ S, S, S, S, S, S, S, S,
/* 60 */ S, S, S, R, PF, PF, PF, PF,
/* 68 */ IZ|S, R|IZ, IB|S, R|IB, S, S, S, S,
/* 70 */ IB|S, IB|S, IB|S, IB|S, IB|S, IB|S, IB|S, IB|S,
/* 78 */ IB|S, IB|S, IB|S, IB|S, IB|S, IB|S, IB|S, IB|S,
/* 80 */ W|B|IB|S, W|IZ|S, S, W|IB|S, M, M, R|W|B, R|W,
/* 88 */ W|B, W|S, R|B, R|S, W, R|S, M, W|S,
/* 90 */ S, S, S, S, S, S, S, S,
/* 98 */ S, S, S, 0, S, S, 0, S,
/* a0 */ S, S, S, S, S, S, S, S,
/* a8 */ IB, IZ, S, S, S, S, S, S,
/* b0 */ IB|B|S, IB|B|S, IB|B|S, IB|B|S, IB|B|S, IB|B|S, IB|B|S, IB|B|S,
/* b8 */ IZ|S, IZ|S, IZ|S, IZ|S, IZ|S, IZ|S, IZ|S, IZ|S,
/* c0 */ W|B|IB, W|IB, IW|S, S, S, S, W|B|IB, W|IZ,
/* c8 */ IW|S, S, IW|S, S, S, IB|S, S, S,
/* d0 */ W|B, W, W|B, W, S, S, S, S,
/* d8 */ M, M, M, M, M, M, M, M,
/* e0 */ IB|S, IB|S, IB|S, IB|S, IB|S, IB|S, IB, IB,
/* e8 */ IZ|S, IZ|S, S, IB|S, S, S, 0, 0,
/* f0 */ PF, S, PF, PF, S, 0, W|B|S, W|S,
/* f8 */ 0, 0, 0, 0, 0, 0, W|B, W|S,
};

/* After 0f, and in the first map of VEX and EVEX. */
static const u8 two_byte_shapes[256] = {
/* 00 */ M, M|S, R, R, S, S, 0, S,
/* 08 */ 0, 0, S, S, S, M, 0, M|IB,
/* 10 */ M, M, M, M, M, M, M, M,
/* 18 */ M, M, M, M, M, M, M|S, M|S,
/* 20 */ W, W, M, M, S, S, S, S,
/* 28 */ M, M, M, M, R|S, R|S, M, M,
/* 30 */ 0, S, S, S, S, S, S, S,
/* 38 */ S, S, S, S, S, S, S, S,
/* 40 */ R|S, R|S, R|S, R|S, R|S, R|S, R|S, R|S,
/* 48 */ R|S, R|S, R|S, R|S, R|S, R|S, R|S, R|S,
/* 50 */ R, M, M, M, M, M, M, M,
/* 58 */ M, M, M, M, M, M, M, M,
/* 60 */ M, M, M, M, M, M, M, M,
/* 68 */ M, M, M, M, M, M, M, M,
/* 70 */ M|IB, M|IB, M|IB, M|IB, M, M, M, 0,
/* 78 */ M, M, M, M, M, M, W|S, M,
/* 80 */ IZ|S, IZ|S, IZ|S, IZ|S, IZ|S, IZ|S, IZ|S, IZ|S,
/* 88 */ IZ|S, IZ|S, IZ|S, IZ|S, IZ|S, IZ|S, IZ|S, IZ|S,
/* 90 */ W|B|S, W|B|S, W|B|S, W|B|S, W|B, W|B, W|B, W|B,
/* 98 */ W|B|S, W|B|S, W|B, W|B, W|B, W|B, W|B, W|B,
/* a0 */ S, S, S, M, W|IB, W, M, M,
/* a8 */ S, S, S, W, W|IB, W, M, R,
/* b0 */ W|B|S, W|S, R, W, R, R, R, R,
/* b8 */ R, M|S, W|IB|S, W, R, R, R, R,
/* c0 */ R|W|B, R|W, M|IB, M, M|IB, R|IB, M|IB, W|S,
/* c8 */ S, S, S, S, S, S, S, S,
/* d0 */ M, M, M, M, M, M, M, R,
/* d8 */ M, M, M, M, M, M, M, M,
/* e0 */ M, M, M, M, M, M, M, M,
/* e8 */ M, M, M, M, M, M, M, M,
/* f0 */ M, M, M, M, M, M, M, M,
/* f8 */ M, M, M, M, M, M, M, M|S,
};

/* clang-format on */

#endif /* DWU_X86_OPCODES_H */
