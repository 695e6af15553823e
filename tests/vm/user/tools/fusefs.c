// SPDX-License-Identifier: GPL-2.0
/*
 * A FUSE file system in which every name is the same read-only file.
 *
 *   fusefs MOUNTPOINT FILE [LOG]
 *
 * It goes to the background once mounted, prints its process ID and ends at
 * umount. With LOG, reads are never answered, and each adds a line there.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define FILE_NODE 2
#define VALID_SECONDS 3600

static int device, file, stall_log = -1;
static char request[FUSE_MIN_READ_BUFFER], data[1 << 20];
static struct fuse_in_header *const in = (void *)request;

static void reply(int error, void *body, size_t size)
{
	struct fuse_out_header header = {
		.len = sizeof(header) + size,
		.error = -error,
		.unique = in->unique,
	};
	struct iovec parts[] = { { &header, sizeof(header) }, { body, size } };

	if (writev(device, parts, 2) < 0 && errno != ENOENT)
		err(1, "reply");
}

static struct fuse_attr attributes(uint64_t node)
{
	return (struct fuse_attr){
		.ino = node,
		.size = node == FILE_NODE ? lseek(file, 0, SEEK_END) : 0,
		.mode = (node == FILE_NODE ? S_IFREG : S_IFDIR) | 0555,
		.nlink = 1,
	};
}

static void serve_read(const struct fuse_read_in *read)
{
	ssize_t size;

	if (stall_log >= 0) {
		dprintf(stall_log, "read at %llu\n",
			(unsigned long long)read->offset);
		return;
	}
	size = pread(file, data, read->size, read->offset);
	reply(size < 0 ? errno : 0, data, size < 0 ? 0 : size);
}

static void serve(void)
{
	struct fuse_init_out init = {
		.major = FUSE_KERNEL_VERSION,
		.minor = FUSE_KERNEL_MINOR_VERSION,
		.max_write = 4096,
	};
	struct fuse_entry_out entry = {
		.nodeid = FILE_NODE,
		.entry_valid = VALID_SECONDS,
		.attr_valid = VALID_SECONDS,
		.attr = attributes(FILE_NODE),
	};
	struct fuse_attr_out attr = {
		.attr_valid = VALID_SECONDS,
		.attr = attributes(in->nodeid),
	};
	struct fuse_open_out opened = { .open_flags = FOPEN_KEEP_CACHE };

	switch (in->opcode) {
	case FUSE_INIT:
		return reply(0, &init, sizeof(init));
	case FUSE_LOOKUP:
		return reply(0, &entry, sizeof(entry));
	case FUSE_GETATTR:
		return reply(0, &attr, sizeof(attr));
	case FUSE_OPEN:
		return reply(0, &opened, sizeof(opened));
	case FUSE_READ:
		return serve_read((void *)(in + 1));
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		return;
	case FUSE_FLUSH:
	case FUSE_RELEASE:
		return reply(0, NULL, 0);
	default:
		return reply(EOPNOTSUPP, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	char options[128];
	pid_t server;

	if (argc < 3)
		errx(2, "usage: MOUNTPOINT FILE [LOG]");
	device = open("/dev/fuse", O_RDWR);
	file = open(argv[2], O_RDONLY);
	if (device < 0 || file < 0)
		err(1, "open");
	if (argc > 3) {
		stall_log = creat(argv[3], 0644);
		if (stall_log < 0)
			err(1, "%s", argv[3]);
	}
	snprintf(options, sizeof(options),
		 "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other",
		 device);
	if (mount("fusefs", argv[1], "fuse", 0, options))
		err(1, "mount");

	server = fork();
	if (server)
		return server < 0 || printf("%d\n", server) < 0;
	if (!freopen("/dev/null", "w", stdout) ||
	    !freopen("/dev/null", "w", stderr))
		err(1, "/dev/null");
	while (read(device, request, sizeof(request)) > 0 || errno == ENOENT)
		serve();
	return 0;
}
