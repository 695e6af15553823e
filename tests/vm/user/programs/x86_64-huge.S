/* SPDX-License-Identifier: GPL-2.0 */
/* 2.8 million rows, to link in front of library.c. None of this code runs. */

/* DW_CFA_advance_loc 1, DW_CFA_def_cfa_offset 16; and the same with 8. */
#define ROWS_2		0x41, 0x0e, 16, 0x41, 0x0e, 8
#define ROWS_10		ROWS_2, ROWS_2, ROWS_2, ROWS_2, ROWS_2
#define ROWS_50		ROWS_10, ROWS_10, ROWS_10, ROWS_10, ROWS_10

	.text
	.rept	28000
	.cfi_startproc
	.cfi_escape ROWS_50, ROWS_50
	.fill	50, 2, 0x5850	/* push %rax; pop %rax */
	ret
	.cfi_endproc
	.endr

	.section .note.GNU-stack, "", @progbits
