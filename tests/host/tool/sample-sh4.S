/* SPDX-License-Identifier: GPL-2.0 */
/* clang cannot compile sample.c for SuperH. */

	.macro	function name, length
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
	mov.l	r14, @-r15
	.cfi_adjust_cfa_offset 4
	.cfi_rel_offset 14, 0
	sts.l	pr, @-r15
	.cfi_adjust_cfa_offset 4
	.cfi_rel_offset 17, 0
	mov	r15, r14
	.cfi_def_cfa_register 14
	.rept	\length
	add	#1, r0
	.endr
	lds.l	@r15+, pr
	.cfi_def_cfa 15, 4
	.cfi_restore 17
	rts
	mov.l	@r15+, r14
	.cfi_endproc
	.size	\name, . - \name
	.endm

	.text
	function main, 2
	function large, 300
