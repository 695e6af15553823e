/* SPDX-License-Identifier: GPL-2.0 */
/* A boolean parameter that turns a service on and off. */
#ifndef DWU_SWITCH_H
#define DWU_SWITCH_H

#include <linux/moduleparam.h>

/**
 * struct dwu_switch - protected by the lock on this module's parameters
 * @is_on: the parameter's value
 * @attach: starts the service
 * @detach: stops it
 * @started: the module is ready for it. Until then, the value is only noted.
 */
struct dwu_switch {
	bool is_on;
	int (*attach)(void);
	void (*detach)(void);
	bool started;
};

/* For module_param_cb(), with a &struct dwu_switch as the argument. */
extern const struct kernel_param_ops dwu_switch_ops;

int dwu_switch_start(struct dwu_switch *sw);
void dwu_switch_stop(struct dwu_switch *sw);

#endif /* DWU_SWITCH_H */
