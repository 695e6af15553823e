/* SPDX-License-Identifier: GPL-2.0 */
/* Follows modules as they come and go. */
#ifndef DWU_MODULES_H
#define DWU_MODULES_H

#include <linux/err.h>

#include "core/source/request.h"

#ifdef CONFIG_MODULES
int dwu_modules_init(void);
void dwu_modules_exit(void);
const char *dwu_module_target(const struct dwunwind_load *head,
			      struct dwu_target *target);
#else
static inline int dwu_modules_init(void)
{
	return 0;
}

static inline void dwu_modules_exit(void)
{
}

static inline const char *dwu_module_target(const struct dwunwind_load *head,
					    struct dwu_target *target)
{
	return "this kernel has no modules";
}
#endif

#endif /* DWU_MODULES_H */
