/* SPDX-License-Identifier: GPL-2.0 */
#include "compat/linkage.h"
#include <asm/assembler.h>

/* A frame record, then a struct dwu_saved. */
#define FRAME_SIZE 128

	.text

/* Calls \target with a struct dwu_saved, then \name's own arguments. */
.macro saving name, target
SYM_TYPED_FUNC_START(\name)
	mov	x9, sp
	stp	x29, x30, [sp, #-FRAME_SIZE]!
	stp	x19, x20, [sp, #16]
	stp	x21, x22, [sp, #32]
	stp	x23, x24, [sp, #48]
	stp	x25, x26, [sp, #64]
	stp	x27, x28, [sp, #80]
	stp	x29, x9, [sp, #96]
	str	x30, [sp, #112]
	mov	x29, sp
	mov	x4, x3
	mov	x3, x2
	mov	x2, x1
	mov	x1, x0
	add	x0, sp, #16
	bl	\target
	ldp	x29, x30, [sp], #FRAME_SIZE
	ret
SYM_FUNC_END(\name)
.endm

#include "arch/stub_list.S"

#ifdef DWU_HAVE_HOOKS
SYM_TYPED_FUNC_START(dwu_task_work_stub)
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	bl	dwu_task_work
	ldp	x29, x30, [sp], #16
	b	fault_in_readable
SYM_FUNC_END(dwu_task_work_stub)
#endif
