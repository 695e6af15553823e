/* SPDX-License-Identifier: GPL-2.0 */
#include <asm/frame.h>

#include "compat/linkage.h"

	.text

/* Calls \target with a struct dwu_saved, then \name's own arguments. */
.macro saving name, target
SYM_TYPED_FUNC_START(\name)
	ENDBR
	push	%rbp
#ifdef CONFIG_FRAME_POINTER
	mov	%rsp, %rbp
#endif
	push	%rbx
	push	%r12
	push	%r13
	push	%r14
	push	%r15
	mov	%rcx, %r8
	mov	%rdx, %rcx
	mov	%rsi, %rdx
	mov	%rdi, %rsi
	mov	%rsp, %rdi
	call	\target
	pop	%r15
	pop	%r14
	pop	%r13
	pop	%r12
	pop	%rbx
	pop	%rbp
	RET
SYM_FUNC_END(\name)
.endm

#include "arch/stub_list.S"

#ifdef DWU_HAVE_HOOKS
SYM_TYPED_FUNC_START(dwu_task_work_stub)
	ENDBR
	FRAME_BEGIN
	call	dwu_task_work
	FRAME_END
	mov	%rax, %rdi
	mov	%rdx, %rsi
	jmp	fault_in_readable
SYM_FUNC_END(dwu_task_work_stub)
#endif
