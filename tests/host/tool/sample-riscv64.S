/* SPDX-License-Identifier: GPL-2.0 */
/* The linker may shorten a call, so each advance over one has relocations. */

	.macro	function name, length
	.section .text.\name, "ax"
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
	addi	sp, sp, -16
	.cfi_def_cfa_offset 16
	sd	ra, 8(sp)
	sd	s0, 0(sp)
	.cfi_offset ra, -8
	.cfi_offset s0, -16
	call	main
	.fill	\length, 4, 0x00150513
	ld	ra, 8(sp)
	.cfi_restore ra
	addi	sp, sp, 16
	.cfi_def_cfa_offset 0
	ret
	.cfi_endproc
	.size	\name, . - \name
	.endm

	function main, 1
	function medium, 30
	function large, 300
	function huge, 20000
