// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "compat/unexported.h"
#include "front/crash.h"
#include "front/device.h"
#include "front/perf.h"
#include "front/report.h"
#include "kstack/kwalk.h"
#include "kstack/modules.h"
#include "kstack/registry.h"
#include "kstack/resident.h"
#include "ustack/ustack.h"
#include "version.h"

/* What walks need. When built in, initcalls can already use it. */
static int __init unwinder_init(void)
{
	int err;

	dwu_unexported_init();
	dwu_registry_init();
	err = dwu_percpu_init(&dwu_kwalk_type, dwu_user_walk_type());
	if (err)
		return err;
	dwu_vmlinux_init();
	err = dwu_modules_init();
	if (err)
		goto err_vmlinux;
	err = dwu_report_init();
	if (err)
		goto err_modules;
	return 0;

err_modules:
	dwu_modules_exit();
err_vmlinux:
	dwu_vmlinux_exit();
	dwu_registry_exit();
	dwu_percpu_exit();
	return err;
}

/* What needs the rest of the kernel to be up. */
static int __init services_init(void)
{
	int err = dwu_interp_init() ?: dwu_perf_init();

	if (err)
		goto err_interp;
	err = dwu_crash_init();
	if (err)
		goto err_perf;
	/* Last, since an open device would outlive a failed insmod. */
	err = dwu_device_init();
	if (!err)
		return 0;

	dwu_crash_exit();
err_perf:
	dwu_perf_exit();
err_interp:
	dwu_interp_exit();
	return err;
}

#ifdef MODULE
static void unwinder_exit(void)
{
	dwu_report_exit();
	dwu_modules_exit();
	dwu_vmlinux_exit();
	dwu_registry_exit();
	dwu_percpu_exit();
}

static int __init dwunwind_init(void)
{
	int err = unwinder_init();

	if (err)
		return err;
	err = services_init();
	if (err)
		unwinder_exit();
	return err;
}
module_init(dwunwind_init);

static void __exit dwunwind_exit(void)
{
	dwu_device_exit();
	dwu_crash_exit();
	dwu_perf_exit();
	dwu_interp_exit();
	unwinder_exit();
}
module_exit(dwunwind_exit);
#else
early_initcall(unwinder_init);
device_initcall(services_init);
#endif

MODULE_DESCRIPTION("Stack unwinder driven by DWARF call frame information");
MODULE_LICENSE("GPL");
MODULE_VERSION(DWUNWIND_VERSION);
