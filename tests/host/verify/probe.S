/* SPDX-License-Identifier: GPL-2.0 */
/* A function whose CFI is right, unless a macro plants a fault. */
	.text
	.globl probe
	.type probe, @function
probe:
#ifndef NO_CFI
	.cfi_startproc
#endif
	push %rbx
#if defined(WRONG_OFFSET)
	.cfi_def_cfa_offset 24
	.cfi_offset %rbx, -16
#elif defined(UNSAVED)
	.cfi_def_cfa_offset 16
#elif defined(OUTERMOST)
	.cfi_def_cfa_offset 16
	.cfi_undefined %rip
#elif !defined(NO_CFI)
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
#endif
	not %rbx	/* probe+0x1 */
	pop %rbx	/* probe+0x4 */
#ifndef NO_CFI
	.cfi_def_cfa_offset 8
	.cfi_restore %rbx
	.cfi_offset %rip, -8
#endif
	ret
#ifndef NO_CFI
	.cfi_endproc
#endif
	.size probe, . - probe

	.section .note.GNU-stack, "", @progbits
