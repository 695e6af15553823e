// SPDX-License-Identifier: GPL-2.0
#include "interp.h"

#include <limits.h>

#include "core/interp/python.h"
#include "core/interp/reading.h"
#include "core/interp/recognise.h"
#include "tables.h"

#define MAX_FRAMES 65536

struct memory {
	struct space *space;
	struct dict recorded;
	bool only_recorded;
};

bool image_find_interp(struct image *image, struct dwu_interp *interp)
{
	const struct dwu_elf elf = elf_of(image);

	dwu_interp_recognise(&elf, interp);
	return interp->runtime;
}

/* The images of a space are never freed. */
static const struct dwu_interp *image_interp(struct image *image)
{
	static struct dict by_image;
	struct dwu_interp *interp = dict_find(&by_image, &image, sizeof(image));

	if (!interp) {
		interp = dict_add(&by_image, &image, sizeof(image),
				  sizeof(*interp));
		image_find_interp(image, interp);
	}
	return interp->runtime ? interp : NULL;
}

const char *interp_refusal(const struct dwu_interp *interp)
{
	const char *name = interp->runtime->name;

	if (!interp->version)
		return intern_taken(xasprintf(
			"this version of %s is not supported, so only native frames are shown",
			name));
	return intern_taken(xasprintf(
		"this build of %s %u.%u is not supported, so only native frames are shown",
		name, interp->version >> 8, interp->version & 0xff));
}

/* iconv() would refuse the surrogates that stand for the raw bytes of a path. */
char *interp_text(const void *chars, size_t size, unsigned int width)
{
	char *text = xcalloc(size + 1, 2), *to = text;

	for (size_t i = 0; i + width <= size; i += width) {
		u32 c = 0;
		int more;

		memcpy(&c, chars + i, width);
		if (c < 0x80 || (c >= 0xdc80 && c <= 0xdcff)) {
			*to++ = c ?: '?';
			continue;
		}
		more = 1 + (c >= 0x800) + (c >= 0x10000);
		*to++ = 0xff80 >> more | c >> 6 * more;
		while (more--)
			*to++ = 0x80 | (c >> 6 * more & 0x3f);
	}
	return text;
}

/* Where the process has the first code of the file that @within is a part of */
static unsigned long find_base(const struct maps *maps,
			       const struct mapping *within, u64 offset)
{
	for (const struct mapping *m = within; m >= maps->all; m--)
		if (m->inode == within->inode && m->device == within->device &&
		    offset - m->offset < m->end - m->start)
			return m->start + offset - m->offset;
	return 0;
}

/* Only files on the stack are looked at, as those are open already. */
static void find_interp(struct dwu_interp_walk *iw, struct space *space)
{
	const struct maps *maps = &space->process->maps;
	struct site site;

	for (size_t i = 0; i < iw->nr_native && !iw->interp; i++) {
		if (!space_site(space, iw->pcs[i], &site) || !site.file->image)
			continue;
		iw->interp = image_interp(site.file->image);
		if (iw->interp)
			iw->base = find_base(maps, maps_find(maps, iw->pcs[i]),
					     iw->interp->base);
	}
}

/* Code that is in use never changes, so the process can supply what is not recorded. */
static bool read_memory(void *memory, unsigned long address, unsigned int size,
			unsigned long *value)
{
	const struct memory *m = memory;
	const u64 key = address,
		  *recorded = dict_find(&m->recorded, &key, sizeof(key));

	if (recorded)
		*value = *recorded;
	return recorded || (!m->only_recorded &&
			    space_read(m->space, address, size, value));
}

static const char *read_text(struct dwu_interp_walk *iw,
			     const struct dwu_string *string)
{
	u64 words[DWU_MAX_STRING_BYTES / sizeof(u64)];

	if (!dwu_interp_copy(iw, string, words))
		return NULL;
	return intern_taken(interp_text(words, string->size, string->width));
}

/* A run with a frame missing would show a call that was never made. */
static void add_run(struct interp_stack *stack, struct dwu_interp_walk *iw,
		    u32 first, const struct dwu_interp_run *run)
{
	size_t before = stack->nr_frames;

	for (u32 i = first; i < run->end; i++) {
		struct interp_frame frame = { run->native };
		struct dwu_function function;

		if (iw->interp->runtime->describe(iw, &iw->frames[i],
						  &function)) {
			frame.name = read_text(iw, &function.name);
			frame.path = read_text(iw, &function.path);
		}
		if (!frame.name || !frame.path) {
			stack->nr_frames = before;
			return;
		}
		frame.line = dwu_python_line(iw, &iw->frames[i]);
		stack->frames[stack->nr_frames++] = frame;
	}
}

void interp_read(struct interp_stack *stack, const struct interp_thread *thread)
{
	static struct dwu_interp_frame frames[MAX_FRAMES];
	static struct dwu_interp_run runs[MAX_FRAMES];
	static unsigned long pcs[MAX_FRAMES], sps[MAX_FRAMES];
	static struct dwu_thread_hint hint;
	static const struct process *hinted;
	struct memory memory = { thread->space,
				 .only_recorded = thread->nr_words };
	struct dwu_interp_walk iw = {
		.thread_pointer = thread->pointer,
		.hint = &hint,
		.read = read_memory,
		.ctx = &memory,
		.last = LONG_MAX,
		.mask = LONG_MAX,
		.pcs = pcs,
		.sps = sps,
		.nr_native = min_t(size_t, thread->nr_native, MAX_FRAMES),
		.is_complete = thread->is_complete &&
			       thread->nr_native <= MAX_FRAMES,
		.frames = frames,
		.runs = runs,
		.size = MAX_FRAMES,
	};

	*stack = (struct interp_stack){};
	for (size_t i = 0; i < iw.nr_native; i++) {
		pcs[i] = thread->native[i].pc;
		sps[i] = thread->native[i].sp;
	}
	find_interp(&iw, thread->space);
	if (iw.interp && !iw.interp->layout)
		stack->refusal = interp_refusal(iw.interp);
	if (!iw.base || stack->refusal)
		return;

	for (const struct dwunwind_word *word = thread->words;
	     word < thread->words + thread->nr_words; word++)
		*(u64 *)dict_get(&memory.recorded, &word->addr,
				 sizeof(word->addr), sizeof(u64)) = word->value;
	/* Threads come oldest first, so this one is most likely next in the list. */
	if (thread->nr_words || hinted != thread->space->process ||
	    !read_memory(&memory, hint.state + DWU_PY_NEWER_THREAD,
			 sizeof(hint.state), &hint.state))
		hint = (struct dwu_thread_hint){};
	iw.interp->runtime->read_frames(&iw);
	hinted = hint.state ? thread->space->process : NULL;
	memory.only_recorded = false;

	stack->request =
		(struct dwunwind_interp){ iw.interp->version,
					  .state = iw.base + iw.interp->state };
	memcpy(stack->request.offsets, iw.interp->offsets,
	       sizeof(iw.interp->offsets));
	stack->language = iw.interp->runtime->name;
	stack->frames = xcalloc(iw.nr_frames + 1, sizeof(*stack->frames));
	for (u32 i = 0; i < iw.nr_runs - iw.is_cut; i++)
		add_run(stack, &iw, i ? runs[i - 1].end : 0, &runs[i]);
	dict_clear(&memory.recorded);
}

void interp_stack_deinit(struct interp_stack *stack)
{
	free(stack->frames);
	*stack = (struct interp_stack){};
}
