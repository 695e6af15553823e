// SPDX-License-Identifier: GPL-2.0
#include "common/privilege.h"

#include <linux/module.h>
#include <linux/security.h>

/* Tables and settings change how the kernel behaves, so lockdown forbids it. */
int dwu_may_configure(void)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	return security_locked_down(LOCKDOWN_MODULE_PARAMETERS);
}

/* Whoever may boot the kernel, or load the module, may also set it up. */
int dwu_may_set_param(void)
{
#ifdef MODULE
	if (THIS_MODULE->state == MODULE_STATE_COMING)
		return 0;
#endif
	return system_state == SYSTEM_BOOTING ? 0 : dwu_may_configure();
}
