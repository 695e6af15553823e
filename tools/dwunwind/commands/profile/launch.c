// SPDX-License-Identifier: GPL-2.0
#include "launch.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util.h"

void launch_prepare(struct launch *launch, char **argv)
{
	int ends[2], error;
	char go;

	launch->name = argv[0];
	launch->pid =
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ?:
									   fork();
	if (launch->pid < 0)
		die("cannot run %s: %m", argv[0]);
	launch->socket = ends[!launch->pid];
	close(ends[!!launch->pid]);
	if (launch->pid)
		return;
	if (read(launch->socket, &go, 1) == 1) {
		execvp(argv[0], argv);
		error = errno;
		(void)!write(launch->socket, &error, sizeof(error));
	}
	_exit(EXIT_TROUBLE);
}

void launch_go(struct launch *launch)
{
	int error;

	send(launch->socket, "", 1, MSG_NOSIGNAL);
	if (read(launch->socket, &error, sizeof(error)) > 0)
		die("cannot run %s: %s", launch->name, strerror(error));
	close(launch->socket);
}

int launch_finish(struct launch *launch)
{
	int status;

	if (waitpid(launch->pid, &status, WNOHANG) > 0)
		return shell_status(status);
	kill(launch->pid, SIGTERM);
	return 0;
}
