// SPDX-License-Identifier: GPL-2.0
/* The module that ../extracted.hex was made from. Its code must not change. */
#include <linux/module.h>

/* clang-format off */
asm(".text\n"
	".globl old_function\n"
	".type old_function, @function\n"
	"old_function:\n"
	"	.cfi_startproc\n"
	"	push %rbx\n"
	"	.cfi_adjust_cfa_offset 8\n"
	"	.cfi_offset rbx, -16\n"
	/* The CFI misses this push, and so `extract` distrusts what follows. */
	"	push %rax\n"
	"	pop %rax\n"
	/* With this much CFI, `extract` compresses it. */
	"	.rept 16\n"
	"	push %rax\n"
	"	.cfi_adjust_cfa_offset 8\n"
	"	pop %rax\n"
	"	.cfi_adjust_cfa_offset -8\n"
	"	.endr\n"
	"	pop %rbx\n"
	"	.cfi_adjust_cfa_offset -8\n"
	"	.cfi_restore rbx\n"
	"	jmp __x86_return_thunk\n"
	"	.cfi_endproc\n"
	".size old_function, . - old_function\n");
/* clang-format on */

MODULE_DESCRIPTION("A module with one function");
MODULE_LICENSE("GPL");
