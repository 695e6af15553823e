// SPDX-License-Identifier: GPL-2.0
#include "front/script.h"

#include "common/show.h"
#include "core/interp/python.h"
#include "core/interp/reading.h"
#include "core/interp/recognise.h"
#include "ustack/interp.h"

/* Looks in the files that the native frames are in, and returns its base or 0. */
static unsigned long find_interp(struct dwu_script *s, struct dwu_untracked *u,
				 const unsigned long *pcs, unsigned int count)
{
	const struct dwu_code *last = NULL;

	for (unsigned int i = 0; i < count; i++) {
		struct dwu_code *code = dwu_untracked_code(u, pcs[i]);
		struct dwu_image *image;

		if (!code || code == last)
			continue;
		last = code;
		image = dwu_untracked_image(u, code);
		if (!image)
			continue;
		dwu_interp_find(image, &s->interp);
		if (s->interp.layout)
			return code->bias + s->interp.base;
	}
	return 0;
}

static bool add_frame(struct dwu_script *s, unsigned int native)
{
	const struct dwu_interp_frame *found = &s->found[s->count];
	struct dwu_script_frame *frame = &s->frames[s->count];
	struct dwu_interp_walk *iw = &s->walk;
	struct dwu_function function;

	if (!s->interp.runtime->describe(iw, found, &function))
		return false;
	frame->native = native;
	frame->name = dwu_name_part(function.name);
	frame->path = dwu_path_part(function.path);
	frame->line = dwu_python_line(iw, found);
	return dwu_interp_copy(iw, &frame->name, frame->name_text) &&
	       dwu_interp_copy(iw, &frame->path, frame->path_text);
}

/* Takes the native frames of @u, which has not been set aside. */
void dwu_script_read(struct dwu_script *s, struct dwu_untracked *u,
		     const unsigned long *pcs, const unsigned long *sps,
		     unsigned int count)
{
	struct dwu_interp_walk *iw = &s->walk;
	struct dwu_thread_hint hint = {};

	*iw = (struct dwu_interp_walk){
		.interp = &s->interp,
		.base = find_interp(s, u, pcs, count),
		.hint = &hint,
		.pcs = pcs,
		.sps = sps,
		.nr_native = count,
		.is_complete = u->walk.end == DWU_END_COMPLETE,
		.frames = s->found,
		.runs = s->runs,
		.size = DWU_SCRIPT_FRAMES,
	};
	if (!iw->base)
		return;

	dwu_memory_begin(&u->memory);
	dwu_interp_aim(iw, &u->memory);
	pagefault_disable();
	s->interp.runtime->read_frames(iw);
	for (unsigned int i = 0; i < iw->nr_runs && !s->has_more; i++) {
		while (s->count < s->runs[i].end &&
		       add_frame(s, s->runs[i].native))
			s->count++;
		s->has_more = s->count < s->runs[i].end;
	}
	s->has_more |= iw->is_cut;
	pagefault_enable();
}

/* What is not ASCII is written as Python's own escape. */
static void show_string(struct seq_file *out, const struct dwu_string *string,
			const void *text)
{
	for (unsigned int at = 0; at < string->size; at += string->width) {
		u32 c = 0;

		memcpy(&c, text + at, min_t(size_t, string->width, sizeof(c)));
		if (c > 0xffff)
			seq_printf(out, "\\U%08x", c);
		else if (c > 0x7f || !c)
			seq_printf(out, "\\u%04x", c);
		else
			dwu_show_text(out, (char[]){ c, '\0' });
	}
}

void dwu_script_show(struct seq_file *out, const struct dwu_script *s,
		     const struct dwu_script_frame *frame)
{
	seq_printf(out, "in %s: ", s->interp.runtime->name);
	show_string(out, &frame->name, frame->name_text);
	seq_puts(out, " at ");
	show_string(out, &frame->path, frame->path_text);
	if (frame->line)
		seq_printf(out, ":%u", frame->line);
}
