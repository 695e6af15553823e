/* SPDX-License-Identifier: GPL-2.0 */
#include "compat/linkage.h"

/* A struct dwu_saved, then a frame record. */
#define FRAME_SIZE 128

	.text

.macro enter size
	addi	sp, sp, -\size
	sd	ra, \size - 8(sp)
	sd	s0, \size - 16(sp)
.endm

.macro leave size
	ld	ra, \size - 8(sp)
	ld	s0, \size - 16(sp)
	addi	sp, sp, \size
.endm

/* Calls \target with a struct dwu_saved, then \name's own arguments. */
.macro saving name, target
SYM_TYPED_FUNC_START(\name)
	enter	FRAME_SIZE
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	sd	s\n, 16 + 8 * \n(sp)
	.endr
	addi	s0, sp, FRAME_SIZE
	sd	ra, 0(sp)
	sd	s0, 8(sp)
	mv	a4, a3
	mv	a3, a2
	mv	a2, a1
	mv	a1, a0
	mv	a0, sp
	call	\target
	leave	FRAME_SIZE
	ret
SYM_FUNC_END(\name)
.endm

#include "arch/stub_list.S"

#ifdef DWU_HAVE_HOOKS
SYM_TYPED_FUNC_START(dwu_task_work_stub)
	enter	16
	addi	s0, sp, 16
	call	dwu_task_work
	leave	16
	tail	fault_in_readable
SYM_FUNC_END(dwu_task_work_stub)
#endif
