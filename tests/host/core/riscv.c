// SPDX-License-Identifier: GPL-2.0
#include "decoding.h"

static const struct sample samples[] = {
	{ "c.addi sp, -32", { 0x1101 }, "add 2 r2-32" },
	{ "c.addi16sp sp, -496", { 0x7141 }, "add 2 r2-496" },
	{ "c.addi4spn s0, sp, 1020", { 0x1fe0 }, "add 8 r2+1020" },
	{ "addi sp, sp, -2032", { 0x81010113 }, "add 2 r2-2032" },
	{ "c.sdsp ra, 504(sp)", { 0xff86 }, "store 1 r2+504" },
	{ "c.ldsp ra, 328(sp)", { 0x60b6 }, "load 1 r2+328" },
	{ "c.ld s1, 200(s0)", { 0x6464 }, "load 9 r8+200" },
	{ "c.sd s1, 72(s0)", { 0xe424 }, "store 9 r8+72" },
	{ "sd ra, 2024(sp)", { 0x7e113423 }, "store 1 r2+2024" },
	{ "sd s2, -24(s0)", { 0xff243423 }, "store 18 r8-24" },
	{ "ld ra, -8(s0)", { 0xff843083 }, "load 1 r8-8" },
	{ "lw s2, 4(sp)", { 0x00412903 }, "other; !18" },
	{ "c.lw s1, 4(a0)", { 0x4144 }, "other; !9" },
	{ "c.lwsp s1, 4(sp)", { 0x4492 }, "other; !9" },
	{ "sw s2, 4(a0)", { 0x01252223 }, "other" },
	{ "c.fldsp fs0, 8(sp)", { 0x2422 }, "other" },
	{ "fld fs2, 8(a7)", { 0x0088b907 }, "other" },
	{ "c.mv sp, s0", { 0x8122 }, "add 2 r8+0" },
	{ "c.li t0, -3", { 0x52f5 }, "add 5 -3" },
	{ "c.lui t0, 0xffffe", { 0x72f9 }, "add 5 -8192" },
	{ "lui t0, 0xfff00", { 0xfff002b7 }, "add 5 -1048576" },
	{ "c.add sp, t0", { 0x9116 }, "add 2 r2 r5+0" },
	{ "sub sp, sp, a5", { 0x40f10133 }, "sub 2 r2 r15+0" },
	{ "mul s2, a0, a1", { 0x02b50933 }, "other; !18" },
	{ "andi sp, sp, -64", { 0xfc017113 }, "other; !2" },
	{ "c.andi s0, 1", { 0x8805 }, "other; !8" },
	{ "c.addiw s1, 1", { 0x2485 }, "other; !9" },
	{ "auipc ra, 0", { 0x00000097 }, "other; !1" },
	{ "fmv.x.d s2, fa0", { 0xe2050953 }, "other; !18" },
	{ "fmv.d.x fs2, a0", { 0xf2050953 }, "other" },
	{ "amoswap.d s2, a0, (a1)", { 0x08a5b92f }, "other; !18" },
	{ "csrr s2, sstatus", { 0x10002973 }, "other; !18" },
	{ "ecall", { 0x00000073 }, "other; !10" },
	{ "wfi", { 0x10500073 }, "other" },
	{ "sfence.vma x0, sp", { 0x12200073 }, "other" },
	{ "c.nop", { 0x0001 }, "padding" },
	{ "jal ra, .-0x5554", { 0xaadfa0ef }, "call -21844; !1" },
	{ "jalr t0, 8(t0)", { 0x008282e7 }, "call +0; !5" },
	{ "c.jalr a5", { 0x9782 }, "call +0; !1" },
	{ "jal x0, .+0xaaaaa", { 0x2abaa06f }, "jump +699050" },
	{ "c.j .-0x556", { 0xb46d }, "jump -1366" },
	{ "c.j .+0x554", { 0xab91 }, "jump +1364" },
	{ "c.beqz a0, .-0xaa", { 0xd939 }, "branch -170" },
	{ "c.bnez a0, .+0xaa", { 0xe54d }, "branch +170" },
	{ "bltu a0, a1, .-0xaaa", { 0xd4b56b63 }, "branch -2730" },
	{ "bltu a0, a1, .+0xaaa", { 0x2ab565e3 }, "branch +2730" },
	{ "c.jr ra", { 0x8082 }, "return r1+0" },
	{ "c.jr t0", { 0x8282 }, "return r5+0" },
	{ "c.jr a5", { 0x8782 }, "indirect r15+0" },
	{ "jalr t1, 0(t3)", { 0x000e0367 }, "tail r28+0; !6" },
	{ "c.add a5, a4; c.jr a5", { 0x97ba, 0x8782 }, "switch r15+0", 1 },
	{ "addi sp, sp, 1024; c.jr a5",
	  { 0x40010113, 0x8782 },
	  "tail r15+0",
	  1 },
	{ "c.ebreak", { 0x9002 }, "stop" },
	{ "sret", { 0x10200073 }, "stop" },
	{ "c.unimp", { 0x0000 }, "stop" },
};

TEST(instructions)
{
	check_samples(&dwu_abi_riscv, samples, ARRAY_SIZE(samples));
}

TEST(signal_trampoline)
{
	check_trampoline(&dwu_abi_riscv, 0x08b00893, 0x00000073);
}
