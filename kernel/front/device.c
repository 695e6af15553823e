// SPDX-License-Identifier: GPL-2.0
#include "front/device.h"

#include <linux/miscdevice.h>
#include <linux/module.h>

#include "common/privilege.h"
#include "front/status.h"
#include "front/thread.h"
#include "kstack/load.h"
#include "ustack/ustack.h"

/* The status names other users' files, whatever mode the device is given. */
static int device_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	/* misc_open() has put its own pointer there. */
	file->private_data = NULL;
	return single_open(file, dwu_status_show, NULL);
}

static long device_ioctl(struct file *file, unsigned int command,
			 unsigned long arg)
{
	switch (command) {
	case DWUNWIND_IOC_LOAD:
		return dwu_may_configure() ?:
					     dwu_ioctl_load((void __user *)arg);
	case DWUNWIND_IOC_STACK:
	case DWU_IOC_STACK_SHORT:
		return dwu_ioctl_stack((void __user *)arg, _IOC_SIZE(command));
	case DWUNWIND_IOC_SAMPLE:
		return dwu_ioctl_sample((void __user *)arg);
#ifdef DWU_HAVE_HOOKS
	case DWUNWIND_IOC_WANT_FUNCTIONS:
		return dwu_ioctl_want_functions();
	case DWUNWIND_IOC_FUNCTION:
		return dwu_ioctl_function((void __user *)arg);
#endif
	default:
		return -ENOTTY;
	}
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = single_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = DWUNWIND_DEVICE,
	.fops = &device_fops,
	.mode = 0600,
};

int __init dwu_device_init(void)
{
	return misc_register(&device);
}

void dwu_device_exit(void)
{
	misc_deregister(&device);
}
