// SPDX-License-Identifier: GPL-2.0
/* Documentation/usage.rst has the lines' form, which dwunwind symbolize reads. */
#include "front/obituary.h"

#include <linux/seq_file.h>

#include "common/show.h"
#include "ustack/interp.h"

static const char *const causes[] = {
	[SIGQUIT] = "SIGQUIT",	      [SIGILL] = "SIGILL",
	[SIGTRAP] = "SIGTRAP",	      [SIGABRT] = "SIGABRT",
	[SIGBUS] = "SIGBUS",	      [SIGFPE] = "SIGFPE",
	[SIGKILL] = "the OOM killer", [SIGSEGV] = "SIGSEGV",
	[SIGXCPU] = "SIGXCPU",	      [SIGXFSZ] = "SIGXFSZ",
	[SIGSYS] = "SIGSYS",
};

static struct dwu_code *code_of(struct dwu_obituary *o, unsigned int i)
{
	return dwu_untracked_code(&o->walk, o->pcs[i] - !o->frames[i].exact) ?:
		       dwu_untracked_code(&o->walk, o->pcs[i]);
}

static const char *name_of(struct dwu_obituary *o, const struct dwu_code *code)
{
	const char *path;

	if (!code)
		return "[no code]";
	if (!code->file)
		return code->is_vdso ? "[vdso]" : "[anonymous code]";
	path = d_path(file_user_path(code->file), o->text, sizeof(o->text));
	return IS_ERR(path) ? "[long-name]" : path;
}

static void add_frame(struct dwu_obituary *o)
{
	struct dwu_obituary_frame *frame = &o->frames[o->count];
	const struct dwu_frame *at = &o->walk.walk.at;
	struct dwu_code *code;
	const char *name;

	o->pcs[o->count] = at->pc;
	o->sps[o->count] = at->sp;
	frame->exact = at->exact;
	code = code_of(o, o->count++);
	frame->has_file = code && (code->file || code->is_vdso);
	if (frame->has_file)
		dwu_untracked_place(&o->walk, code, at->pc, &frame->place);
	name = name_of(o, code);
	name += strlen(name) - min(strlen(name), sizeof(frame->name) - 1);
	strscpy(frame->name, name, sizeof(frame->name));
}

static void add_callers(struct dwu_obituary *o)
{
	while (dwu_untracked_step(&o->walk) && o->count < ARRAY_SIZE(o->frames))
		add_frame(o);
	o->end = o->walk.walk.end ?: DWU_END_DEPTH_LIMIT;
}

static bool lacks_id(const struct dwu_obituary_frame *frame)
{
	return frame->has_file && !frame->place.id_size;
}

/* For the dying thread. It waits for nothing. */
void dwu_obituary_take(struct dwu_obituary *o, int signal)
{
	struct dwu_untracked *u = &o->walk;

	o->signal = signal;
	o->pid = current->tgid;
	o->tid = current->pid;
	memcpy(o->process_name, current->group_leader->comm, TASK_COMM_LEN);
	memcpy(o->thread_name, current->comm, TASK_COMM_LEN);
	o->process_name[TASK_COMM_LEN - 1] = '\0';
	o->thread_name[TASK_COMM_LEN - 1] = '\0';
	o->count = 0;
	o->script.count = 0;
	o->script.has_more = false;
	o->is_set_aside = false;
	o->err = dwu_untracked_begin(u);
	if (o->err)
		return;

	add_frame(o);
	add_callers(o);
	if (dwu_interp_is_wanted())
		dwu_script_read(&o->script, u, o->pcs, o->sps, o->count);
	o->lacks_frames = u->lacks_pages;
	o->is_set_aside = u->lacks_pages;
	for (unsigned int i = 0; u->lacked_file && i < o->count; i++)
		o->is_set_aside |= lacks_id(&o->frames[i]);
	if (o->is_set_aside)
		dwu_untracked_set_aside(u, o->pcs, o->count, o->stack,
					o->lacks_frames ? sizeof(o->stack) : 0);
	else
		dwu_untracked_end(u);
}

static void finish_from_disk(struct dwu_obituary *o)
{
	dwu_untracked_resume(&o->walk);
	for (unsigned int i = 0; i < o->count; i++) {
		struct dwu_code *code = code_of(o, i);

		if (code && lacks_id(&o->frames[i]))
			dwu_untracked_place(&o->walk, code, o->pcs[i],
					    &o->frames[i].place);
	}
	if (o->lacks_frames)
		add_callers(o);
	dwu_untracked_end(&o->walk);
}

static void put_heading(struct seq_file *line, const struct dwu_obituary *o)
{
	dwu_show_text(line, o->thread_name);
	if (o->tid != o->pid) {
		seq_printf(line, ", a thread of process %d (", o->pid);
		dwu_show_text(line, o->process_name);
		seq_puts(line, "),");
	}
	seq_printf(line, " was killed by %s", causes[o->signal]);
}

static void put_frame(struct seq_file *line,
		      const struct dwu_obituary_frame *frame)
{
	const struct dwu_place *place = &frame->place;

	seq_puts(line, frame->exact ? "at " : "from ");
	if (!frame->has_file) {
		seq_puts(line, frame->name);
		return;
	}
	dwu_show_text(line, frame->name);
	seq_printf(line, "+0x%llx", place->offset);
	if (place->id_size)
		seq_printf(line, " (build ID %*phN)", place->id_size,
			   place->id);
}

static void put_end(struct seq_file *line, const struct dwu_obituary *o)
{
	if (o->err == -EBUSY)
		seq_puts(line,
			 "no stack: another thread has its memory locked");
	else if (o->err)
		seq_puts(line, "no stack: it is a 32-bit program");
	else if (o->end == DWU_END_COMPLETE)
		seq_puts(line, "end of stack");
	else if (o->end == DWU_END_DEPTH_LIMIT)
		seq_puts(line, "there are more frames");
	else
		seq_printf(line, "cut short: %s", dwu_end_name(o->end));
}

/* Each line names its thread, as other messages may come between. */
static void print_line(const struct dwu_obituary *o, struct seq_file *line)
{
	pr_info("[%d] %.*s\n", o->tid, (int)line->count, line->buf);
	line->count = 0;
}

/* The functions that an evaluator runs have its number, as inlined ones would. */
static void print_script(const struct dwu_obituary *o, struct seq_file *line,
			 unsigned int native)
{
	const struct dwu_script *s = &o->script;

	for (unsigned int i = 0; i < s->count; i++) {
		if (s->frames[i].native != native)
			continue;
		seq_printf(line, "#%u ", native);
		dwu_script_show(line, s, &s->frames[i]);
		if (s->has_more && i == s->count - 1)
			seq_puts(line, ", and more");
		print_line(o, line);
	}
}

/* For a worker, which may wait for a disk. */
void dwu_obituary_print(struct dwu_obituary *o)
{
	struct seq_file line = { .buf = o->text, .size = sizeof(o->text) };

	if (o->is_set_aside)
		finish_from_disk(o);
	put_heading(&line, o);
	print_line(o, &line);
	for (unsigned int i = 0; i < o->count; i++) {
		print_script(o, &line, i);
		seq_printf(&line, "#%u ", i);
		put_frame(&line, &o->frames[i]);
		print_line(o, &line);
	}
	put_end(&line, o);
	print_line(o, &line);
}
