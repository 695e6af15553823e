/* SPDX-License-Identifier: GPL-2.0 */
/* Frames that a C compiler does not make on request. */

#define DW_CFA_def_cfa_expression	0x0f
#define DW_CFA_expression		0x10
#define DW_OP_deref			0x06
#define DW_OP_const4s			0x0d
#define DW_OP_mul			0x1e
#define DW_OP_plus			0x22
#define DW_OP_plus_uconst		0x23
#define DW_OP_skip			0x2f
#define DW_OP_lit(n)			(0x30 + n)
#define DW_OP_breg(n)			(0x70 + n)
#define RBP				6
#define RSP				7
#define GARBAGE				0x4141414141414141

.macro bare_function name
	.globl	\name
	.type	\name, @function
\name:
.endm

.macro bare_end name
	.size	\name, . - \name
.endm

.macro function name
	bare_function \name
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	bare_end \name
.endm

.macro list_case name
	.pushsection .rodata
1:	.asciz	"\name"
	.section cases, "aw"
	.balign	8
	.quad	1b, \name
	.popsection
.endm

.macro case name
	list_case \name
	function \name
.endm

.macro save reg
	push	\reg
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset \reg, 0
.endm

.macro restore reg
	pop	\reg
	.cfi_adjust_cfa_offset -8
	.cfi_restore \reg
.endm

.macro grow bytes
	sub	$\bytes, %rsp
	.cfi_adjust_cfa_offset \bytes
.endm

/* A function whose CFA is in a callee-saved register during its call. */
.macro cfa_in name, reg, callee
	function \name
	save	\reg
	mov	%rsp, \reg
	.cfi_def_cfa_register \reg
	sub	$72, %rsp
	and	$-64, %rsp
	call	\callee
	mov	\reg, %rsp
	.cfi_def_cfa_register %rsp
	restore	\reg
	ret
	end	\name
.endm

/* A leaf whose CFA is in a scratch register. */
.macro leaf_cfa_in name, reg
	function \name
	mov	%rsp, \reg
	.cfi_def_cfa_register \reg
	sub	$200, %rsp
	and	$-64, %rsp
	mov	\reg, %rsp
	.cfi_def_cfa_register %rsp
	ret
	end	\name
.endm

	.text

/* One address is both a return address and a PC that a signal interrupts. */
function ends_in_call
	grow	40
	call	spot_and_leave
end ends_in_call
function starts_with_trap
	ud2
	ret
end starts_with_trap

function spot_and_leave
	grow	8
	call	spot
	grow	-56
	ret
end spot_and_leave

case remembered_state
	save	%rbx
	grow	32
	mov	$1, %ebx
	.cfi_remember_state
	jmp	2f
1:	grow	-32
	.cfi_remember_state
	restore	%rbx
	ret
	.cfi_restore_state
	ud2
	.cfi_restore_state
2:	call	inner
	jmp	1b
end remembered_state

/* Both callers' CFAs come from a row in which two rules read each other. */
list_case swapped_registers
cfa_in swapped_registers, %r12, cfa_in_rbx
cfa_in cfa_in_rbx, %rbx, swapper
function swapper
	grow	8
	xchg	%rbx, %r12
	.cfi_register %rbx, %r12
	.cfi_register %r12, %rbx
	call	spot
	xchg	%rbx, %r12
	.cfi_restore %rbx
	.cfi_restore %r12
	grow	-8
	ret
end swapper

/* r13 passes through frames that leave it alone, and two that save it. */
.macro clobbers_r13 name, callee
	function \name
	save	%r13
	xor	%r13d, %r13d
	call	\callee
	restore	%r13
	ret
	end	\name
.endm

list_case distant_register
cfa_in distant_register, %r13, keeps_r13
cfa_in keeps_r13, %rbp, saves_r13
clobbers_r13 saves_r13, saves_r13_again
clobbers_r13 saves_r13_again, inner

leaf_cfa_in cfa_in_rax, %rax
leaf_cfa_in cfa_in_rsi, %rsi
leaf_cfa_in cfa_in_r10, %r10
leaf_cfa_in cfa_in_r11, %r11

/* CFA = *(rsp + 40) + 8 */
function cfa_on_stack
	mov	%rsp, %rax
	.cfi_def_cfa_register %rax
	sub	$128, %rsp
	and	$-64, %rsp
	mov	%rax, 40(%rsp)
	.cfi_escape DW_CFA_def_cfa_expression, 5, DW_OP_breg(RSP), 40, \
		DW_OP_deref, DW_OP_plus_uconst, 8
	call	spot
	mov	40(%rsp), %rsp
	.cfi_def_cfa %rsp, 8
	ret
end cfa_on_stack

/* CFA = *(rsp + 8 + r9 * 8) + 8 */
function cfa_indexed
	mov	%rsp, %rax
	.cfi_def_cfa_register %rax
	mov	$5, %r9d
	sub	$128, %rsp
	mov	%rax, 8(%rsp, %r9, 8)
	.cfi_escape DW_CFA_def_cfa_expression, 10, DW_OP_breg(RSP), 8, \
		DW_OP_breg(9), 0, DW_OP_lit(8), DW_OP_mul, DW_OP_plus, \
		DW_OP_deref, DW_OP_plus_uconst, 8
	xor	%eax, %eax
	mov	8(%rsp, %r9, 8), %rsp
	.cfi_def_cfa %rsp, 8
	ret
end cfa_indexed

case crypto
	grow	8
	.irp	callee, in_rax, in_rsi, in_r10, in_r11, on_stack, indexed
	call	cfa_\callee
	.endr
	grow	-8
	ret
end crypto

case register_after_expression
	grow	24
	mov	%rsp, %rax
	.cfi_def_cfa_register %rax
	sub	$64, %rsp
	mov	%rax, (%rsp)
	.cfi_escape DW_CFA_def_cfa_expression, 5, DW_OP_breg(RSP), 0, \
		DW_OP_deref, DW_OP_plus_uconst, 32
	mov	(%rsp), %rsp
	.cfi_def_cfa_register %rsp
	call	spot
	grow	-24
	ret
end register_after_expression

/* The rule for rbp outlives the pop, and its slot is used again. */
case stale_rbp
	save	%rbp
	pop	%rbp
	.cfi_adjust_cfa_offset -8
	push	$-1
	.cfi_adjust_cfa_offset 8
	call	inner
	grow	-8
	ret
end stale_rbp

/* No caller needs rbp or r15, which are said to be saved at address 0. */
case odd_rules
	grow	8
	.cfi_escape DW_CFA_expression, RBP, 1, DW_OP_lit(0)
	.cfi_escape DW_CFA_expression, 15, 2, DW_OP_lit(0), DW_OP_deref
	.cfi_undefined %r14
	call	inner
	grow	-8
	ret
end odd_rules

case outermost
	.cfi_undefined %rip
	grow	8
	call	inner
	grow	-8
	ret
end outermost

/* Calls rdi. It has no CFI, and is also copied to anonymous memory. */
bare_function frame_pointer_only
	push	%rbp
	mov	%rsp, %rbp
	sub	$48, %rsp
	call	*%rdi
	leave
	ret
	.globl	frame_pointer_only_end
frame_pointer_only_end:
bare_end frame_pointer_only

/* Its frame pointer leads to a record that looks sound, but is not its own. */
list_case foreign_record
bare_function foreign_record
	push	%rbp
	lea	coroutine_stack_top - 16(%rip), %rbp
	lea	1f(%rip), %rax
	mov	%rax, 8(%rbp)
	lea	inner(%rip), %rdi
	call	frame_pointer_only
1:	pop	%rbp
	ret
bare_end foreign_record

/*
 * Calls inner() from a frame full of @fill, with garbage in rbp. If it is
 * @opaque, its instructions do not show its size.
 */
.macro filled_frame fill, opaque=1
	push	%rbp
	movabs	$GARBAGE, %rbp
	.rept	8
	push	\fill
	.endr
	.if	\opaque
	and	$-1, %rsp
	.endif
	call	inner
	.if	\opaque
	and	$-1, %rsp
	.endif
	add	$64, %rsp
	pop	%rbp
	ret
.endm

list_case no_frame_pointer
bare_function no_frame_pointer
	filled_frame %rbp, 0
bare_end no_frame_pointer

/* Its author forgot to describe the frame. */
case wrong_cfi_plain_code
	filled_frame %rbp, 0
end wrong_cfi_plain_code

list_case no_cfi
bare_function no_cfi
	filled_frame %rbp
bare_end no_cfi

/* A pointer to a function is not a return address. */
list_case no_cfi_decoy
bare_function no_cfi_decoy
	lea	outermost(%rip), %rax
	filled_frame %rax
bare_end no_cfi_decoy

case wrong_cfi_garbage
	filled_frame %rbp
end wrong_cfi_garbage

case wrong_cfi_data
	lea	__start_cases(%rip), %rax
	filled_frame %rax
end wrong_cfi_data

case wrong_cfi_stuck
	.cfi_def_cfa_offset 0
	.cfi_same_value %rip
	filled_frame %rbp
end wrong_cfi_stuck

case wrong_cfi_endless
	.cfi_escape DW_CFA_def_cfa_expression, 3, DW_OP_skip, 0xfd, 0xff
	filled_frame %rbp
end wrong_cfi_endless

/* CFA = 0xffffffff81000000, which is the kernel's. */
case wrong_cfi_kernel
	.cfi_escape DW_CFA_def_cfa_expression, 5, DW_OP_const4s, 0, 0, 0, 0x81
	filled_frame %rbp
end wrong_cfi_kernel

/* The CFI is wrong, but the stock kernel's walk gets past this frame. */
case wrong_cfi_frame_pointer
	push	%rbp
	mov	%rsp, %rbp
	push	$-1
	push	$-1
	call	inner
	leave
	ret
end wrong_cfi_frame_pointer

/* A coroutine's first frame, with garbage where its caller would be. */
function garbage_base
	grow	8
	call	inner
	grow	-8
	jmp	*%rbx
end garbage_base

case garbage_coroutine
	save	%rbx
	save	%rbp
	save	%r12
	mov	%rsp, %r12
	lea	coroutine_stack_top(%rip), %rsp
	movabs	$GARBAGE, %rbp
	push	%rbp
	lea	1f(%rip), %rbx
	jmp	garbage_base
1:	mov	%r12, %rsp
	restore	%r12
	restore	%rbp
	restore	%rbx
	ret
end garbage_coroutine

	.bss
	.balign	16
	.skip	4096
coroutine_stack_top:

	.section .note.GNU-stack, "", @progbits
