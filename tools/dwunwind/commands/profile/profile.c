// SPDX-License-Identifier: GPL-2.0
/* dwunwind profile: from nothing to a flame graph with names. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "command.h"
#include "depth.h"
#include "file/debugfile.h"
#include "launch.h"
#include "names/kernel.h"
#include "naming.h"
#include "output/formats.h"
#include "process/thread.h"
#include "report.h"
#include "tasks.h"

#define DEFAULT_FREQUENCY 999
/* The longest that a sampled file stays unopened, and could go unseen */
#define TICK_MS 10
#define TEND_INTERVAL (100 * NS_PER_MS)
#define MAX_TITLE 100

/* @duration is 0 for no limit. */
struct request {
	struct events events;
	char **command;
	const char *output;
	u64 duration;
	bool all;
	bool frame_pointers;
};

static double parse_positive(const char *text, double least, const char *what)
{
	char *end;
	double value = strtod(text, &end);

	if (*end || !(value >= least && value <= 1e9))
		usage_error("'%s' is not %s", text, what);
	return value;
}

static void add_pids(struct events *e, char *list)
{
	for (const char *text; (text = strsep(&list, ","));) {
		pid_t pid = thread_number(parse_pid(text), "\nTgid:");
		size_t i = 0;

		if (pid < 0)
			die("process %s: %m", text);
		while (i < e->nr_pids && e->pids[i] != pid)
			i++;
		if (i == e->nr_pids)
			*array_add(e->pids, e->nr_pids) = pid;
	}
}

static void parse_request(struct request *r, int argc, char **argv)
{
	int key;

	while ((key = command_option(argc, argv)) != -1) {
		if (key == 'p')
			add_pids(&r->events, optarg);
		else if (key == 'd')
			r->duration = parse_positive(optarg, 1e-3,
						     "a number of seconds") *
				      NS_PER_S;
		else if (key == 'F')
			r->events.frequency = parse_positive(
				optarg, 1, "a number of samples in a second");
		else if (key == 'o')
			r->output = optarg;
		else if (key == 'D')
			debug_dir = optarg;
		else if (key == 'J')
			may_ask_jvms = false;
		r->all |= key == 'a';
		r->events.off_cpu |= key == 'w';
		r->frame_pointers |= key == 'f';
	}
	if (r->all && r->events.nr_pids)
		usage_error("give --all or --pid, not both");
	if (r->events.off_cpu && r->events.frequency)
		usage_error(
			"--off-cpu takes every wait, so it has no frequency");
	r->events.frequency = r->events.frequency ?: DEFAULT_FREQUENCY;
	r->command = optind < argc ? argv + optind : NULL;
	r->events.on_exec = r->command && !r->all && !r->events.nr_pids;
}

/* This needs no root, unlike the module's device. */
static void insist_on_module(void)
{
	char *hook =
		read_file("/sys/module/dwunwind/parameters/perf_hook", NULL);

	if (!hook && access("/sys/module/dwunwind", F_OK))
		die("the module is not loaded; run 'modprobe dwunwind', or give --frame-pointers to take the kernel's own stacks");
	if (hook && *hook != 'Y')
		die("the module gives perf no stacks; write Y to /sys/module/dwunwind/parameters/perf_hook, or give --frame-pointers");
	free(hook);
}

static char *describe_subject(const struct request *r)
{
	const struct events *e = &r->events;
	char *text, *name;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	if (!e->nr_pids)
		fputs("the whole machine", out);
	for (size_t i = 0; e->on_exec && r->command[i]; i++)
		fprintf(out, "%s%s", i ? " " : "", r->command[i]);
	for (size_t i = 0; !e->on_exec && i < e->nr_pids; i++) {
		name = thread_name(e->pids[i]);
		fprintf(out, "%s%s (%d)", i ? ", " : "", name, e->pids[i]);
		free(name);
	}
	fclose(out);
	if (size > MAX_TITLE)
		strcpy(text + MAX_TITLE - strlen("..."), "...");
	return text;
}

/* From now on, these only end the profile. */
static int catch_signals(sigset_t *signals)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action;

	/* If this were ignored, no child would leave a status. */
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(signals);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		sigaction(numbers[i], NULL, &action);
		/* Under nohup, it is to go on. */
		if (numbers[i] != SIGHUP || action.sa_handler != SIG_IGN)
			sigaddset(signals, numbers[i]);
	}
	sigprocmask(SIG_BLOCK, signals, NULL);
	return signalfd(-1, signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* Waits for a tick. The first of @fds has signals, and the rest are processes. */
static bool goes_on(struct pollfd *fds, size_t count)
{
	bool runs = count == 1;

	if (poll(fds, count, TICK_MS) <= 0)
		return true;
	for (size_t i = 1; i < count; i++) {
		if (fds[i].revents) {
			close(fds[i].fd);
			fds[i].fd = -1;
		}
		runs |= fds[i].fd >= 0;
	}
	return runs && !fds->revents;
}

/* Samples until a signal comes, the time is up, or all of @pids have exited. */
static void take_samples(struct request *r, int signals, const pid_t *pids,
			 size_t nr_pids)
{
	u64 start = clock_now(CLOCK_MONOTONIC), now = start, tended = start,
	    shown = 0;
	struct pollfd *fds = xcalloc(1 + nr_pids, sizeof(*fds));

	fds[0] = (struct pollfd){ signals, POLLIN };
	/* In place of a process that is gone already, any file is ready at once. */
	for (size_t i = 0; i < nr_pids; i++) {
		int fd = syscall(SYS_pidfd_open, pids[i], 0);

		fds[1 + i] = (struct pollfd){
			fd < 0 ? open("/", O_RDONLY | O_CLOEXEC) : fd, POLLIN
		};
	}
	while ((!r->duration || now - start < r->duration) &&
	       goes_on(fds, 1 + nr_pids)) {
		events_drain(&r->events, count_record);
		now = clock_now(CLOCK_MONOTONIC);
		if (now - tended >= TEND_INTERVAL) {
			tasks_tend();
			tended = now;
		}
		if ((now - start) / NS_PER_S > shown) {
			shown = (now - start) / NS_PER_S;
			show_progress(
				"%llu s, %llu samples, %llu lost. Ctrl-C ends the profile.",
				shown, tally.samples, tally.lost);
		}
	}
	now = clock_now(CLOCK_MONOTONIC);
	events_stop(&r->events);
	events_drain(&r->events, count_record);
	count_finish(now);
	tally.profile.duration = now - start;
	free(fds);
}

static void describe(struct profile *p, const struct events *e,
		     const char *subject)
{
	double seconds = (double)p->duration / NS_PER_S;

	if (e->off_cpu) {
		p->title = xasprintf("Time off the CPU: %s, for %.1f s",
				     subject, seconds);
		p->type = "off-cpu";
		p->unit = "microseconds";
	} else {
		p->title = xasprintf("CPU time: %s, for %.1f s at %llu Hz",
				     subject, seconds, e->frequency);
		p->type = "samples";
		p->period = NS_PER_S / e->frequency;
	}
	p->start = clock_now(CLOCK_REALTIME) - p->duration;
}

/* Returns the command's exit status, if it has ended by itself. */
static int record(struct request *r)
{
	struct signalfd_siginfo caught;
	struct events *e = &r->events;
	struct launch launch = {};
	int signals, status = 0;
	bool interrupted = false;
	sigset_t blocked;
	char *subject;

	if (r->command)
		launch_prepare(&launch, r->command);
	if (e->on_exec)
		*array_add(e->pids, e->nr_pids) = launch.pid;
	subject = describe_subject(r);
	allow_many_files();
	signals = catch_signals(&blocked);
	e->depth = depth_raise();
	count_start(e);
	events_open(e);
	if (e->off_cpu)
		complain("timing the waits of %s", subject);
	else
		complain("sampling %s at %llu Hz, by %s", subject, e->frequency,
			 e->name);
	if (r->command) {
		launch_go(&launch);
		take_samples(r, signals, &launch.pid, 1);
	} else {
		take_samples(r, signals, e->pids, e->nr_pids);
	}
	describe(&tally.profile, e, subject);
	events_close(e);
	clear_progress();
	depth_restore();

	/* Names can take long to find, so a further Ctrl-C gives up. */
	while (read(signals, &caught, sizeof(caught)) > 0)
		interrupted = true;
	sigprocmask(SIG_UNBLOCK, &blocked, NULL);
	show_progress("Finding names...");
	tasks_finish();
	if (r->command)
		status = launch_finish(&launch);
	free(subject);
	return interrupted ? 0 : status;
}

static int run_profile(int argc, char **argv)
{
	static struct request request = { .output = "profile.svg" };
	const struct format *format;
	char *report;
	size_t size;
	int status;
	FILE *out;

	parse_request(&request, argc, argv);
	insist_on_own_proc();
	if (!request.frame_pointers)
		insist_on_module();
	format = format_for(request.output);
	status = record(&request);

	use_debuginfod = true;
	kernel_files_are_optional = true;
	source_skips_lines = !format->has_lines;
	name_locations(&tally);
	/* The file comes first, as the terminal may be gone, but uses up the stacks. */
	out = must(open_memstream(&report, &size));
	print_report(out, &tally, &request.events);
	fclose(out);
	format_save(format, &tally.profile, request.output);
	clear_progress();
	printf("%s\n", report);
	print_line("Wrote %s", request.output);
	free(report);
	return status;
}

static const struct option options[] = {
	{ "pid", required_argument, NULL, 'p' },
	{ "all", no_argument, NULL, 'a' },
	{ "duration", required_argument, NULL, 'd' },
	{ "frequency", required_argument, NULL, 'F' },
	{ "output", required_argument, NULL, 'o' },
	{ "off-cpu", no_argument, NULL, 'w' },
	{ "no-attach", no_argument, NULL, 'J' },
	{ "frame-pointers", no_argument, NULL, 'f' },
	DEBUG_DIR_OPTION,
	END_OF_OPTIONS,
};

const struct command profile_command = {
	.name = "profile",
	.help = HELP_PROFILE,
	.options = options,
	.letters = "p:ad:F:o:",
	.takes_command = true,
	.run = run_profile,
};
