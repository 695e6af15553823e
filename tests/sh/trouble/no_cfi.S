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
	.balign	4
1:	.long	trouble_warn
SYM_FUNC_END(trouble_no_cfi)
