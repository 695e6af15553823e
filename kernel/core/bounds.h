/* SPDX-License-Identifier: GPL-2.0 */
/* Limits on CFI, files and walks. Documentation/security.rst explains them. */
#ifndef DWU_BOUNDS_H
#define DWU_BOUNDS_H

/* Decoding */
#define DWU_MAX_SECTION_BYTES (128U << 20)
#define DWU_MAX_CIE_BYTES 512
#define DWU_MAX_EXPR_BYTES 1024
#define DWU_MAX_STATE_DEPTH 32
#define DWU_MAX_ROW_OPS 512

/* One table */
#define DWU_MAX_CODE_BYTES (1U << 31)
#define DWU_MAX_ROWS (16U << 20)
#define DWU_MAX_RULES (1U << 18)
#define DWU_MAX_TABLE_EXPR_BYTES (1U << 20)

/* One ELF file, as the kernel reads it */
#define DWU_MAX_ELF_SEGMENTS 256
#define DWU_MAX_ELF_CODE_SEGMENTS 32
#define DWU_MAX_ELF_SECTIONS 4096

/* One load request */
#define DWU_MAX_SPANS 16384
#define DWU_MAX_DISTRUSTED (1U << 20)

/* Reading the machine code of one frame */
#define DWU_MAX_FRAME_INSNS 4096
#define DWU_JIT_AHEAD_INSNS 96
/* Reading ahead leaves this much for a prologue that is near. */
#define DWU_PROLOGUE_INSNS 80
#define DWU_MAX_PROLOGUE_DISTANCE (64 << 10)

/* One walk */
#define DWU_MAX_EXPR_STACK 32
#define DWU_MAX_EXPR_STEPS 8192
#define DWU_MAX_STACK_SWITCHES 16
/* An interpreter's callee may use this much of the end of its caller's frame. */
#define DWU_MAX_SPARE_BYTES 4096
#define DWU_MAX_WALK_INSNS 8192

/*
 * The work that one walk spends on user frames with no CFI. The unit is the time
 * that it takes to read one instruction. A sample looks for new rules until it
 * has done the first amount, and uses stored ones until the second.
 */
#define DWU_SAMPLE_SEARCH_WORK 272
#define DWU_SAMPLE_WORK 312
/* In process context */
#define DWU_UNHURRIED_WORK 16384

/* One walk of a user stack: reads that fail */
#define DWU_MAX_FAULTS 32

#endif /* DWU_BOUNDS_H */
