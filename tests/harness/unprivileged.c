// SPDX-License-Identifier: GPL-2.0
/* Preloaded into virtiofsd, which expects to be the real root. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The guest's overlayfs asks for O_NOATIME, which only a file's owner may. */
int __openat64_2(int directory, const char *path, int flags)
{
	return syscall(SYS_openat, directory, path, flags & ~O_NOATIME, 0);
}

/* It insists on dropping them, which a user namespace forbids. */
int getgroups(int size, gid_t list[])
{
	return 0;
}
