// SPDX-License-Identifier: GPL-2.0
#include "decoding.h"

static const struct sample samples[] = {
	{ "stp x29, x30, [sp, #-48]!",
	  { 0xa9bd7bfd },
	  "store 29,30 r31-48; r31=r31-48" },
	{ "ldp x29, x30, [sp], #48",
	  { 0xa8c37bfd },
	  "load 29,30 r31+0; r31=r31+48" },
	{ "ldp x19, x20, [sp, #16]", { 0xa94153f3 }, "load 19,20 r31+16" },
	{ "stp d8, d9, [sp, #-16]!", { 0x6dbf27e8 }, "other; r31=r31-16" },
	{ "ldp q8, q9, [sp], #64", { 0xacc227e8 }, "other; r31=r31+64" },
	{ "ldp w19, w20, [x0]", { 0x29405013 }, "other; !19 !20" },
	{ "str x30, [sp, #-16]!",
	  { 0xf81f0ffe },
	  "store 30 r31-16; r31=r31-16" },
	{ "ldr x30, [sp, #32760]", { 0xf97ffffe }, "load 30 r31+32760" },
	{ "ldur x19, [x29, #-8]", { 0xf85f83b3 }, "load 19 r29-8" },
	{ "str d8, [sp, #-32]!", { 0xfc1e0fe8 }, "other; r31=r31-32" },
	{ "str w19, [sp, #4]", { 0xb90007f3 }, "other" },
	{ "ldrsw x19, [sp, #4]", { 0xb98007f3 }, "other; !19" },
	{ "ldr x19, [x0, x1]", { 0xf8616813 }, "other; !19" },
	{ "ldr x19, .+8", { 0x58000053 }, "other; !19" },
	{ "prfm pstl2strm, [x0]", { 0xf9800013 }, "other" },
	{ "ld1 {v8.8b-v11.8b}, [sp], #32", { 0x0cdf23e8 }, "other; r31=r31+32" },
	{ "st1 {v0.16b}, [x19], x2", { 0x4c827260 }, "other; !19" },
	{ "stxr w19, x1, [x2]", { 0xc8137c41 }, "other; !19" },
	{ "ldaxp x19, x20, [x2]", { 0xc87fd053 }, "other; !19 !20" },
	{ "casp x20, x21, x2, x3, [x4]", { 0x48347c82 }, "other; !20 !21" },
	{ "ldadd x1, x19, [x2]", { 0xf8210053 }, "other; !19" },
	{ "stlr x19, [x0]", { 0xc89ffc13 }, "other" },
	{ "stg sp, [sp], #32", { 0xd92027ff }, "other; r31=r31+32" },
	{ "sub sp, sp, #3, lsl #12", { 0xd1400fff }, "add 31 r31-12288" },
	{ "mov x29, sp", { 0x910003fd }, "add 29 r31+0" },
	{ "mov x9, x30", { 0xaa1e03e9 }, "add 9 r30+0" },
	{ "mov x12, #4144", { 0xd282060c }, "add 12 +4144" },
	{ "mov x12, #-4144", { 0x928205ec }, "add 12 -4144" },
	{ "mov w12, #-1", { 0x1280000c }, "other; !12" },
	{ "sub sp, sp, x12", { 0xcb2c63ff }, "sub 31 r31 r12+0" },
	{ "add x1, x2, x3", { 0x8b030041 }, "add 1 r2 r3+0" },
	{ "sub sp, sp, x1, lsl #4", { 0xcb2173ff }, "other; !31" },
	{ "and sp, x9, #-32", { 0x927be93f }, "other; !31" },
	{ "addvl sp, sp, #-2", { 0x043f57df }, "other; !31" },
	{ "cmp sp, #0", { 0xf10003ff }, "other" },
	{ "tst x0, #1", { 0xf240001f }, "other" },
	{ "ccmp x0, x1, #4, ne", { 0xfa411004 }, "other" },
	{ "adrp x19, .", { 0x90000013 }, "other; !19" },
	{ "fmov x19, d0", { 0x9e660013 }, "other; !19" },
	{ "fmov d19, x0", { 0x9e670013 }, "other" },
	{ "umov w19, v0.h[1]", { 0x0e063c13 }, "other; !19" },
	{ "mrs x19, tpidr_el0", { 0xd53bd053 }, "other; !19" },
	{ "paciasp", { 0xd503233f }, "other" },
	{ "autia x30, sp", { 0xdac113fe }, "other" },
	{ "svc #0", { 0xd4000001 }, "other; !0" },
	{ "nop", { 0xd503201f }, "padding" },
	{ "bl .-8", { 0x97fffffe }, "call -8; !30" },
	{ "blr x1", { 0xd63f0020 }, "call +0; !30" },
	{ "b .+0x100000", { 0x14040000 }, "jump +1048576" },
	{ "b.ne .-4", { 0x54ffffe1 }, "branch -4" },
	{ "cbz w0, .+64", { 0x34000200 }, "branch +64" },
	{ "tbnz x0, #63, .-32", { 0xb7ffff00 }, "branch -32" },
	{ "ret", { 0xd65f03c0 }, "return r30+0" },
	{ "retaa", { 0xd65f0bff }, "return r30+0" },
	{ "ret x9", { 0xd65f0120 }, "return r9+0" },
	{ "br x1", { 0xd61f0020 }, "indirect r1+0" },
	{ "br x16", { 0xd61f0200 }, "tail r16+0" },
	{ "add x16, x1, w0, sxth #2; br x16",
	  { 0x8b20a830, 0xd61f0200 },
	  "switch r16+0",
	  1 },
	{ "ldr x30, [sp], #16; mov x0, x1; br x2",
	  { 0xf84107fe, 0xaa0103e0, 0xd61f0040 },
	  "tail r2+0",
	  2 },
	{ "add sp, sp, #16; ret; br x2",
	  { 0x910043ff, 0xd65f03c0, 0xd61f0040 },
	  "indirect r2+0",
	  2 },
	{ "stp x16, x30, [sp, #-16]!; nop; nop; nop; br x17",
	  { 0xa9bf7bf0, 0xd503201f, 0xd503201f, 0xd503201f, 0xd61f0220 },
	  "tail r31+0; r31=r31+16",
	  4 },
	{ "brk #0", { 0xd4200000 }, "stop" },
	{ "eret", { 0xd69f03e0 }, "stop" },
	{ "udf #0", { 0x00000000 }, "stop" },
};

TEST(instructions)
{
	check_samples(&dwu_abi_arm64, samples, ARRAY_SIZE(samples));
}

TEST(signal_trampoline)
{
	check_trampoline(&dwu_abi_arm64, 0xd2801168, 0xd4000001);
}

/* Where HotSpot's interpreter goes on after a call. */
TEST(interpreter_frame)
{
	static const u32 code[] = {
		0xf85f03b4, /* ldur x20, [x29, #-16] */
		0xf81f03bf, /* stur xzr, [x29, #-16] */
		0x38403ec8, /* ldrb w8, [x22, #3]! */
		0xf8685aa9, /* ldr x9, [x21, w8, uxtw #3] */
		0xd61f0120, /* br x9 */
	};
	struct dwu_code_rule rule = arm64_rule(code, sizeof(code), 0, false);

	assert_int_equal(rule.method, DWU_BY_RETURN);
	assert_int_equal(rule.flags, DWU_CODE_SP_SAVED);
	assert_int_equal(rule.cfa_reg, 29);
	assert_int_equal(rule.cfa_offset, 16);
	assert_int_equal(rule.slot, -3);
}

/* The link register has not changed by the end of the prologue, but will. */
TEST(long_method_with_no_return)
{
	u32 code[128] = {
		0xd10103ff, /* sub sp, sp, #64 */
		0xa9037bfd, /* stp x29, x30, [sp, #48] */
	};

	for (size_t i = 2; i < ARRAY_SIZE(code); i++)
		code[i] = 0x91000400; /* add x0, x0, #1 */
	code[99] = 0xd63f0100; /* blr x8 */
	code[127] = 0x17ffff83; /* b back to the first add */

	for (int exact = 0; exact < 2; exact++) {
		struct dwu_code_rule rule =
			arm64_rule(code, sizeof(code), 100, exact);

		assert_int_equal(rule.method, DWU_BY_PROLOGUE);
		assert_int_equal(rule.flags, 0);
		assert_int_equal(rule.cfa_offset, 64);
		assert_int_equal(rule.ra, -1);
	}
}
