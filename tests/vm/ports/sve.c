// SPDX-License-Identifier: GPL-2.0
/* A frame whose size depends on the length of an SVE vector. */
#include <arm_sve.h>
#include <err.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "../user/programs/case.h"

static FRAME void vectors_on_stack(void)
{
	svint64_t first = svdup_s64(1), second = svdup_s64(2);

	asm volatile("" : : "r"(&first), "r"(&second) : "memory");
	inner();
	asm volatile("" : : "r"(&first), "r"(&second) : "memory");
}

/* With vectors of args[0] bytes. */
CASE(vectors)
{
	int bytes = atoi(args[0]);

	if (prctl(PR_SVE_SET_VL, bytes) != bytes)
		errx(1, "no SVE vectors of %d bytes", bytes);
	vectors_on_stack();
}
