// SPDX-License-Identifier: GPL-2.0
/* Has a function whose CFI says that its return address is at any place. */
#include <dwunwind.h>
#include <linux/linkage.h>
#include <linux/module.h>

/* Calls liar_look(), claiming that the return address is at @place. */
void liar_call(const unsigned long *place);
void liar_look(void);

/* clang-format off */
asm(".text\n"
	".type liar_call, @function\n"
	"liar_call:\n"
	"	.cfi_startproc\n"
	/* For a kernel whose own unwinder needs a frame record. */
	"	push %rbp\n"
	"	.cfi_adjust_cfa_offset 8\n"
	"	mov %rsp, %rbp\n"
	"	push %rbx\n"
	"	.cfi_adjust_cfa_offset 8\n"
	"	mov %rdi, %rbx\n"
	/* DW_CFA_expression, rip, 2 bytes: DW_OP_breg3 0 */
	"	.cfi_escape 0x10, 16, 2, 0x73, 0\n"
	"	call liar_look\n"
	"	pop %rbx\n"
	"	.cfi_adjust_cfa_offset -8\n"
	"	pop %rbp\n"
	"	.cfi_adjust_cfa_offset -8\n"
	ASM_RET
	"	.cfi_endproc\n"
	".size liar_call, . - liar_call\n");
/* clang-format on */

/* These look like a CIE that is long enough to hide the real one. */
static const u32 decoy[] __used = { 1024, 0, 1 };
static unsigned long off_stack;

noinline void liar_look(void)
{
	pr_info("liar: called from %ps\n", dwunwind_return_address(1));
}

static int __init liar_init(void)
{
	unsigned long on_stack = (unsigned long)schedule + 8;

	off_stack = on_stack;
	liar_call(&on_stack);
	liar_call(&off_stack);
	liar_call(NULL);
	return 0;
}
module_init(liar_init);

static void __exit liar_exit(void)
{
}
module_exit(liar_exit);

MODULE_DESCRIPTION("A module with CFI that is wrong on purpose");
MODULE_LICENSE("GPL");
