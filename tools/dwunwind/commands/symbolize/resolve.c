// SPDX-License-Identifier: GPL-2.0
/* Tells which frames are exact, and looks them all up. */
#include "locate.h"

/* Whether the input has @frame as a function inlined into the next. */
static bool is_part_of_next(const struct sample *sample,
			    const struct frame *frame)
{
	return frame->inlined &&
	       frame + 1 < sample->frames + sample->nr_frames &&
	       frame[1].address == frame->address;
}

/* Returns whether the next frame outwards is exact. */
static bool look_up(struct frame *frame, bool exact, bool kernel)
{
	bool trampoline = !kernel && is_signal_trampoline(frame->symbol);
	struct name name = {};
	const char *function = NULL;

	if (frame->image)
		name = name_in_image(frame->image, frame->pc,
				     exact || trampoline);
	else if (frame->map)
		name = name_in_perf_map(frame->map, frame->pc, exact);
	if (name.source)
		function = source_function(name.source);
	if (function ||
	    (name.source && (name.source->lines->file ||
			     (name.source->start && !frame->symbol))))
		frame->name = name;
	return kernel ? is_exception_entry(function ?: frame->symbol) :
			trampoline || name.interrupts;
}

/* A frame that an earlier run has named keeps its name. */
static void look_up_mark(struct frame *frame)
{
	frame->object = intern_text(PYTHON_OBJECT);
	frame->name.source = source_of_mark(frame->address);
	if (!frame->name.source && !frame->symbol)
		complain_of_mark();
}

void resolve_sample(struct sample *sample, bool returns)
{
	bool exact = !returns, was_kernel = false;

	locate_sample(sample);
	for_each_frame(frame, sample) {
		bool kernel = frame_in_kernel(frame);

		if (is_part_of_next(sample, frame))
			continue;
		if (is_function_mark(frame->address)) {
			look_up_mark(frame);
			continue;
		}
		/* No call leads from user code into the kernel. */
		exact = look_up(frame, exact || (was_kernel && !kernel),
				kernel);
		was_kernel = kernel;
	}
}
