// SPDX-License-Identifier: GPL-2.0
/*
 * sampler COUNT COMMAND...
 *
 * Prints a command's stacks, as the tool reads them, with ptrace in place of
 * the module. It starts when the command first stops itself, and takes COUNT
 * samples at any instruction. With 0 it takes one each time that it stops.
 *
 * A stack is a line of frames, innermost first, each followed by a tab. A
 * Python frame is "name (path):line", and a native one is only a name.
 */
#include <dirent.h>
#include <err.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "names/names.h"
#include "process/interp.h"
#include "process/walk.h"

#define MAX_FRAMES 16384
#define PAUSE_US 200

static struct space space;

static void print_native(const struct dwu_frame *frame)
{
	const char *name = NULL;
	struct site site;
	u64 pc;

	if (space_site(&space, dwu_frame_site(frame), &site) &&
	    site.file->image &&
	    image_address(site.file->image, site.offset, &pc))
		name = name_of_function(site.file->image, pc);
	printf("%s\t", name ?: "?");
}

static void print_stack(const struct user_regs_struct *r)
{
	static struct dwu_frame frames[MAX_FRAMES];
	const struct state state = { r->rip,
				     r->rsp,
				     { 0xffff,
				       { r->rax, r->rdx, r->rcx, r->rbx, r->rsi,
					 r->rdi, r->rbp, r->rsp, r->r8, r->r9,
					 r->r10, r->r11, r->r12, r->r13, r->r14,
					 r->r15 } } };
	struct interp_thread thread = { &space, r->fs_base, frames };
	struct live_walk walk;
	struct interp_stack own;
	size_t count = 0;

	space_forget_memory();
	live_walk_begin(&walk, &space, &state);
	do
		frames[count++] = walk.w.at;
	while (count < MAX_FRAMES && dwu_walk_step(&walk.w));
	thread.nr_native = count;
	thread.is_complete = walk.w.end == DWU_END_COMPLETE;
	interp_read(&own, &thread);
	if (own.refusal)
		warnx("%s", own.refusal);

	for (size_t i = 0, next = 0; i < count; i++) {
		print_native(&frames[i]);
		for (; next < own.nr_frames && own.frames[next].native == i;
		     next++)
			printf("%s (%s):%u\t", own.frames[next].name,
			       own.frames[next].path, own.frames[next].line);
	}
	putchar('\n');
	fflush(stdout);
	interp_stack_deinit(&own);
}

/* With @if_running, passes over a thread that waits, or has not had a CPU since. */
static bool sample(pid_t tid, bool if_running)
{
	static struct user_regs_struct last;
	struct user_regs_struct regs;
	bool wanted;

	if (ptrace(PTRACE_SEIZE, tid, 0, 0) ||
	    ptrace(PTRACE_INTERRUPT, tid, 0, 0) ||
	    waitpid(tid, NULL, __WALL) != tid ||
	    ptrace(PTRACE_GETREGS, tid, 0, &regs))
		err(1, "ptrace");
	wanted = !if_running || ((long)regs.orig_rax < 0 &&
				 memcmp(&regs, &last, sizeof(regs)));
	if (wanted) {
		print_stack(&regs);
		last = regs;
	}
	ptrace(PTRACE_DETACH, tid, 0, 0);
	return wanted;
}

static bool wait_for_stop(pid_t pid)
{
	int status;

	return waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status) &&
	       space_map(&space);
}

static void sample_threads(pid_t pid, int count)
{
	char *path = xasprintf("/proc/%d/task", pid);
	DIR *threads = must(opendir(path));
	const struct dirent *entry;

	while (count > 0) {
		usleep(PAUSE_US);
		rewinddir(threads);
		while ((entry = readdir(threads)))
			if (atoi(entry->d_name))
				count -= sample(atoi(entry->d_name), true);
	}
}

int main(int argc, char **argv)
{
	int count = argc > 2 ? atoi(argv[1]) : -1;
	pid_t pid;

	if (count < 0)
		errx(2, "usage: sampler COUNT COMMAND...");
	elf_version(EV_CURRENT);
	pid = fork();
	if (!pid) {
		execv(argv[2], argv + 2);
		err(1, "%s", argv[2]);
	}
	space.tid = pid;
	while (wait_for_stop(pid)) {
		if (!count)
			sample(pid, false);
		kill(pid, SIGCONT);
		if (count) {
			sample_threads(pid, count);
			kill(pid, SIGKILL);
		}
	}
	return 0;
}
