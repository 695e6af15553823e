// SPDX-License-Identifier: GPL-2.0
/* A second static function of this name, in the same section. */
#include <linux/compiler.h>

static __used void twin(void)
{
}
