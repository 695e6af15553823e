// SPDX-License-Identifier: GPL-2.0
#include "ustack/recording.h"

#include "arch/arch.h"
#include "core/interp/python.h"
#include "ustack/interp.h"

struct dwu_recording {
	struct dwunwind_interp request;
	struct dwu_interp interp;
	struct dwu_memory *memory;
	struct dwu_interp_frame frames[DWU_MAX_INTERP_FRAMES];
	struct dwunwind_word words[DWUNWIND_MAX_WORDS];
};

/* Returns NULL if none is wanted, or an error. The caller frees it with kvfree(). */
struct dwu_recording *
dwu_recording_new(const struct dwunwind_interp __user *arg)
{
	struct dwunwind_interp request;
	struct dwu_recording *r;
	const void *layout;

	if (copy_from_user(&request, arg, sizeof(request)))
		return ERR_PTR(-EFAULT);
	if (!request.version)
		return NULL;
	layout = dwu_python_layout(request.version);
	if (!layout)
		return ERR_PTR(-EINVAL);
	r = kvmalloc(sizeof(*r), GFP_KERNEL);
	if (!r)
		return ERR_PTR(-ENOMEM);

	r->request = request;
	r->request.nr_words = 0;
	r->interp = (struct dwu_interp){ &dwu_python, layout,
					 .state = request.state };
	memcpy(r->interp.offsets, request.offsets, sizeof(r->interp.offsets));
	return r;
}

static bool read_and_note(void *recording, unsigned long addr,
			  unsigned int size, unsigned long *value)
{
	struct dwu_recording *r = recording;

	if (r->request.nr_words == DWUNWIND_MAX_WORDS ||
	    !dwu_memory_get(r->memory, addr, size, value))
		return false;
	r->words[r->request.nr_words++] =
		(struct dwunwind_word){ addr, *value };
	return true;
}

/* Reads current's frames. For any context. */
void dwu_recording_take(struct dwu_recording *r, struct dwu_memory *memory)
{
	struct dwu_thread_hint hint = {};
	struct dwu_interp_walk iw = {
		.interp = &r->interp,
		.thread_pointer = dwu_arch_thread_pointer(current),
		.hint = &hint,
		.read = read_and_note,
		.ctx = r,
		.last = TASK_SIZE_MAX - sizeof(long),
		.faulted = true,
		.frames = r->frames,
		.size = ARRAY_SIZE(r->frames),
	};

	r->memory = memory;
	dwu_memory_begin(memory);
	iw.mask = memory->mask;
	pagefault_disable();
	dwu_python_read_all(&iw);
	pagefault_enable();
}

int dwu_recording_give(const struct dwu_recording *r,
		       struct dwunwind_interp __user *arg)
{
	if (copy_to_user(u64_to_user_ptr(r->request.words), r->words,
			 r->request.nr_words * sizeof(*r->words)))
		return -EFAULT;
	return put_user(r->request.nr_words, &arg->nr_words);
}
