// SPDX-License-Identifier: GPL-2.0
/*
 * A return address may be on the next line, past an inlined function, or in
 * the next function, so it is looked up one byte back, inside the call. The
 * PC of a frame that was sampled or interrupted is looked up as it is.
 */
#include <fnmatch.h>

#include "locate.h"

/* The kernel's entry code. The frame above one of these was interrupted. */
static const char *const exception_entries[] = {
	/* x86-64 */
	"asm_exc_*",
	"asm_sysvec_*",
	"asm_*_interrupt",
	"asm_fred_entrypoint_*",
	"end_repeat_nmi",
	"exc_xen_hypervisor_callback",
	/* arm64 */
	"el1[ht]_64_irq",
	"el1[ht]_64_fiq",
	"el1[ht]_64_sync",
	"el1[ht]_64_error",
	/* RISC-V and SuperH */
	"handle_exception",
	"_new_vmalloc_restore_context*",
	"ret_from_exception",
	"ret_from_irq",
};

static const char *const signal_trampolines[] = {
	"__restore_rt",
	"__restore",
	"__kernel_*sigreturn",
	"__vdso_*sigreturn",
};

/* No pattern has a wildcard in its first three bytes. */
static bool is_any(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; name && i < count; i++)
		if (*name == *patterns[i] && name[1] == patterns[i][1] &&
		    name[2] == patterns[i][2] && !fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

static bool is_exception_entry(const struct frame *frame)
{
	const struct source *source = frame->source;

	return is_any(source ? source->lines[source->nr_lines - 1].function :
			       frame->symbol,
		      exception_entries, ARRAY_SIZE(exception_entries));
}

static bool is_signal_trampoline(const struct frame *frame)
{
	if (frame->image && image_is_sigreturn(frame->image, frame->pc))
		return true;
	return is_any(frame->symbol, signal_trampolines,
		      ARRAY_SIZE(signal_trampolines));
}

/* Whether the input has @frame as a function inlined into the next. */
static bool is_part_of_next(const struct sample *sample,
			    const struct frame *frame)
{
	return frame->inlined &&
	       frame + 1 < sample->frames + sample->nr_frames &&
	       frame[1].address == frame->address;
}

static void look_up(struct frame *frame, bool exact)
{
	const struct source *source;

	if (!frame->image)
		return;
	source = source_at(frame->image, frame->pc - !exact);
	if (source->lines[source->nr_lines - 1].function || source->lines->file)
		frame->source = source;
}

void resolve_sample(struct sample *sample, bool returns)
{
	bool exact = !returns, was_kernel = false;

	locate_sample(sample);
	for_each_frame(frame, sample) {
		bool kernel = frame_in_kernel(frame), trampoline;

		if (is_part_of_next(sample, frame))
			continue;
		/* No call leads to a trampoline, nor from user code to here. */
		trampoline = !kernel && is_signal_trampoline(frame);
		look_up(frame, exact || trampoline || (was_kernel && !kernel));
		exact = kernel ? is_exception_entry(frame) : trampoline;
		was_kernel = kernel;
	}
}
