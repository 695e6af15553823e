/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/export.h>
#include <linux/linkage.h>

	.text

.macro push reg
	mov.l	\reg, @-r15
	.cfi_adjust_cfa_offset 4
.endm

/* Calls \target with a struct dwu_saved, then \name's own arguments. */
.macro saving name, target
SYM_FUNC_START(\name)
	.cfi_startproc
	add	#-4, r15		/* no walk needs GBR */
	.cfi_adjust_cfa_offset 4
	sts.l	pr, @-r15
	.cfi_adjust_cfa_offset 4
	.cfi_rel_offset pr, 0
	.irp	reg, r8, r9, r10, r11, r12, r13, r14
	push	\reg
	.endr
	mov.l	1f, r1
	mov	r15, r0
	push	r7
	mov	r6, r7
	mov	r5, r6
	mov	r4, r5
	jsr	@r1
	 mov	r0, r4
	add	#32, r15
	.cfi_adjust_cfa_offset -32
	lds.l	@r15+, pr
	.cfi_adjust_cfa_offset -4
	.cfi_restore pr
	rts
	 add	#4, r15
	.cfi_endproc
	.balign	4
1:	.long	\target
SYM_FUNC_END(\name)
.endm

#include "arch/stub_list.S"

/* The patch leaves out the kernel's own. */
SYM_FUNC_ALIAS(perf_callchain_kernel, dwu_perf_kernel_stub)
SYM_FUNC_ALIAS(return_address, dwunwind_return_address)
EXPORT_SYMBOL_GPL(return_address)
