// SPDX-License-Identifier: GPL-2.0
#include "launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util.h"

void launch_prepare(struct launch *launch, char **argv)
{
	int errors[2], error;
	char go;

	launch->name = argv[0];
	if (pipe2(launch->go, O_CLOEXEC) || pipe2(errors, O_CLOEXEC))
		die("cannot run %s: %m", argv[0]);
	launch->pid = fork();
	if (launch->pid < 0)
		die("cannot run %s: %m", argv[0]);
	if (launch->pid) {
		close(errors[1]);
		launch->errors = errors[0];
		return;
	}
	close(launch->go[1]);
	if (read(launch->go[0], &go, 1) == 1) {
		execvp(argv[0], argv);
		error = errno;
		(void)!write(errors[1], &error, sizeof(error));
	}
	_exit(EXIT_TROUBLE);
}

void launch_go(struct launch *launch)
{
	int error;

	/* We hold both ends, so a child that has died raises no SIGPIPE. */
	(void)!write(launch->go[1], "", 1);
	close(launch->go[0]);
	close(launch->go[1]);
	if (read(launch->errors, &error, sizeof(error)) > 0)
		die("cannot run %s: %s", launch->name, strerror(error));
	close(launch->errors);
}

int launch_finish(struct launch *launch)
{
	int status;

	if (waitpid(launch->pid, &status, WNOHANG) > 0)
		return shell_status(status);
	kill(launch->pid, SIGTERM);
	return 0;
}
