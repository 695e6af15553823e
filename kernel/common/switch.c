// SPDX-License-Identifier: GPL-2.0
#include "common/switch.h"

#include <linux/module.h>

#include "common/privilege.h"

static int set(const char *text, const struct kernel_param *param)
{
	struct dwu_switch *sw = param->arg;
	bool wanted = true;
	int err = dwu_may_set_param();

	if (!err && text)
		err = kstrtobool(text, &wanted);
	if (err || wanted == sw->is_on)
		return err;

	if (sw->started && wanted)
		err = sw->attach();
	else if (sw->started)
		sw->detach();
	if (!err)
		sw->is_on = wanted;
	return err;
}

const struct kernel_param_ops dwu_switch_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set,
	.get = param_get_bool, /* of the first member */
};

int __init dwu_switch_start(struct dwu_switch *sw)
{
	int err;

	kernel_param_lock(THIS_MODULE);
	err = sw->is_on ? sw->attach() : 0;
	sw->started = !err;
	kernel_param_unlock(THIS_MODULE);
	return err;
}

void dwu_switch_stop(struct dwu_switch *sw)
{
	kernel_param_lock(THIS_MODULE);
	if (sw->is_on)
		sw->detach();
	sw->started = false;
	kernel_param_unlock(THIS_MODULE);
}
