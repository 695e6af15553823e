// SPDX-License-Identifier: GPL-2.0
/* Gives the file system at @path another magic number, and then fails to load. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/namei.h>

static char *path;
module_param(path, charp, 0);
static unsigned long magic;
module_param(magic, ulong, 0);

static int __init disguise_init(void)
{
	struct path found;
	int err = kern_path(path, 0, &found);

	if (err)
		return err;
	found.dentry->d_sb->s_magic = magic;
	path_put(&found);
	return -ECANCELED;
}
module_init(disguise_init);

MODULE_DESCRIPTION("Makes one file system pass for another");
MODULE_LICENSE("GPL");
