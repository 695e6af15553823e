/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/linkage.h>

	.text
SYM_FUNC_START(trouble_no_cfi)
	mov.l	1f, r0
	sts.l	pr, @-r15
	jsr	@r0
	 nop
	lds.l	@r15+, pr
	rts
	 nop
SYM_FUNC_END(trouble_no_cfi)

SYM_FUNC_START(trouble_hidden)
	mov.l	1f, r0
	sts	pr, r1
	not	r1, r1
	jsr	@r0
	 mov.l	r1, @-r15
	mov.l	@r15+, r1
	not	r1, r1
	lds	r1, pr
	rts
	 nop
SYM_FUNC_END(trouble_hidden)

	.balign	4
1:	.long	trouble_warn
