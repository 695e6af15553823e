// SPDX-License-Identifier: GPL-2.0
/*
 * Makes one DWUNWIND_IOC_STACK call, and prints the frames or the error.
 *
 *   ask FILE ROOM [FLAGS [UID]]
 *
 * With UID, it becomes that user between opening the files and the call.
 * With $SHORT set, it asks as version 0.1.0 did, which had no thread_pointer.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "dwunwind_stack.h"

#define IOC_STACK_SHORT 0xc150df81

int main(int argc, char **argv)
{
	static char frames[16384];
	int device = open("/dev/dwunwind", O_RDONLY);
	int is_short = !!getenv("SHORT");
	struct dwunwind_stack request = {
		.fd = open(argv[1], O_RDONLY),
		.frames_size = atoi(argv[2]),
		.frames = (uintptr_t)frames,
		.flags = argc > 3 ? atoi(argv[3]) : 0,
	};

	if (device < 0 || (argc > 4 && setuid(atoi(argv[4]))))
		err(1, "cannot begin");
	memset(frames, '#', sizeof(frames) - 1);
	if (ioctl(device, is_short ? IOC_STACK_SHORT : DWUNWIND_IOC_STACK,
		  &request))
		puts(strerrorname_np(errno));
	else if (frames[request.frames_size] != '#' ||
		 (is_short && request.thread_pointer))
		puts("overrun");
	else
		printf("%c flags=%u\n%.*s", request.state, request.flags,
		       request.frames_size, frames);
	return 0;
}
