/* SPDX-License-Identifier: GPL-2.0 */
/* Each frame says that ten registers are in ten pages that do not exist. */

	.text
	.globl	loses
	.type	loses, @function
loses:
	.cfi_startproc
	push	%rbx
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
	mov	%rsp, %rbx
	.cfi_def_cfa_register %rbx
	.irp	reg, 1, 2, 4, 5, 8, 9, 12, 13, 14, 15
	/* DW_CFA_expression reg, DW_OP_const4u 0x70000000 + (reg << 16) */
	.cfi_escape 0x10, \reg, 5, 0x0c, 0, 0, \reg, 0x70
	.endr
	dec	%edi
	jz	1f
	call	loses
	jmp	2f
1:	call	spot
2:	pop	%rbx
	ret
	.cfi_endproc
	.size	loses, . - loses

	.section .note.GNU-stack, "", @progbits
