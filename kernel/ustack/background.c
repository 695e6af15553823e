// SPDX-License-Identifier: GPL-2.0
#include "ustack/background.h"

#include <linux/kthread.h>
#include <linux/llist.h>

#include "ustack/gfp.h"
#include "ustack/space.h"

/* About a tenth of a busy CPU. */
#define NICE 10
/* Even at that priority, a compile would slow a short start down severalfold. */
#define HEAD_START (HZ / 10)

/* A job holds its mm and its &struct dwu_file, but keeps no file open. */
struct job {
	struct llist_node node;
	struct dwu_read read;
	unsigned long compile_at;
};

static LLIST_HEAD(jobs);
static struct task_struct *thread;

/* If this fails, or the process ends first, the next to need the file asks again. */
void dwu_background_queue(const struct dwu_read *read)
{
	struct job *job = kmalloc(sizeof(*job), DWU_GFP);

	if (!job || xchg(&read->file->is_queued, true)) {
		kfree(job);
		return;
	}
	job->read = (struct dwu_read){
		.mm = read->mm,
		.addr = read->addr,
		.file = read->file,
		.user = read->user,
	};
	job->compile_at = jiffies + HEAD_START;
	mmgrab(read->mm);
	dwu_file_hold(read->file);
	llist_add(&job->node, &jobs);
	wake_up_process(thread);
}

static void run_jobs(void)
{
	struct llist_node *first = llist_reverse_order(llist_del_all(&jobs));
	struct job *job, *next;

	llist_for_each_entry_safe(job, next, first, node) {
		struct dwu_read *read = &job->read;

		read->delay = max_t(long, job->compile_at - jiffies, 0);
		if (dwu_spaces_are_enabled() &&
		    dwu_file_wants_table(read->file, read->user))
			dwu_read_table(read);
		WRITE_ONCE(read->file->is_queued, false);
		dwu_file_put(read->file);
		mmdrop(read->mm);
		kfree(job);
		cond_resched();
	}
}

static int serve(void *unused)
{
	set_user_nice(current, NICE);
	while (!kthread_should_stop()) {
		run_jobs();
		set_current_state(TASK_IDLE);
		if (llist_empty(&jobs) && !kthread_should_stop())
			schedule();
		__set_current_state(TASK_RUNNING);
	}
	return 0;
}

int dwu_background_start(void)
{
	thread = kthread_run(serve, NULL, KBUILD_MODNAME);
	return PTR_ERR_OR_ZERO(thread);
}

/* Spaces are disabled, so what is left is dropped; and nothing queues jobs. */
void dwu_background_stop(void)
{
	kthread_stop(thread);
	run_jobs();
}
