// SPDX-License-Identifier: GPL-2.0
/*
 * Reads CPython's frames. The thread can be stopped at any instruction, so its
 * innermost frame may be half linked.
 */
#include "core/interp/python.h"

#include "core/interp/reading.h"

/* 3.14 keeps flags in the pointer to a frame's code. */
#define REFERENCE_FLAGS 3UL
/* Frames that one walk goes through, and does not add */
#define MAX_PASSED_OVER 3072

/* In 3.10, at most */
#define THREAD_STATE_BYTES 512

/* pthread_self() is the thread pointer on x86-64, and a little below it elsewhere. */
#define MAX_PTHREAD_BYTES 4096

/* Gets a pointer from a place that has not been checked. It fails on NULL. */
static __always_inline bool follow(struct dwu_pass *p, unsigned long addr,
				   unsigned long *to)
{
	return dwu_object(p, &addr) && dwu_word(p, addr, to) &&
	       dwu_object(p, to);
}

/*
 * Is this our thread's state, and in use? A thread has one for each interpreter
 * that it has run, and a new thread's has its parent's ID at first.
 */
static __always_inline bool is_running_here(struct dwu_pass *p,
					    unsigned long thread)
{
	const struct dwu_python_layout *l = p->iw->interp->layout;
	unsigned long id, top;

	if (!dwu_word(p, thread + l->thread.id, &id) ||
	    p->iw->thread_pointer - id >= MAX_PTHREAD_BYTES)
		return false;
	if (l->link != DWU_PY_BY_CFRAME)
		return follow(p, thread + l->thread.frame, &top);
	return follow(p, thread + l->thread.cframe, &top) &&
	       follow(p, top + l->cframe.previous, &top);
}

static __always_inline bool is_in_interpreter(const struct dwu_interp_walk *iw)
{
	for (u32 i = 0; i < iw->nr_native; i++)
		if (iw->pcs[i] - iw->base < iw->interp->code_size)
			return true;
	return false;
}

/* Returns the thread's PyThreadState, or 0. The newest interpreter comes first. */
static __always_inline unsigned long find_thread(struct dwu_pass *p)
{
	struct dwu_interp_walk *iw = p->iw;
	const u32 *lists = iw->interp->offsets;
	unsigned long runtime = iw->base + iw->interp->state;
	unsigned long first, interp, thread = iw->hint->state;
	unsigned int steps = 0;

	if (!follow(p, runtime + lists[DWU_PY_INTERPRETERS], &first))
		return 0;
	if (iw->hint->list == first && dwu_object(p, &thread) &&
	    is_running_here(p, thread))
		return thread;
	/* The workers of a C library would search the whole list every time. */
	if (iw->sps && !is_in_interpreter(iw))
		return 0;

	interp = first;
	do {
		unsigned long link = interp + lists[DWU_PY_THREADS];

		for (; ++steps < DWU_MAX_INTERP_THREADS &&
		       follow(p, link, &thread);
		     link = thread + DWU_PY_NEXT_THREAD)
			if (is_running_here(p, thread)) {
				*iw->hint = (struct dwu_thread_hint){ thread,
								      interp };
				return thread;
			}
	} while (steps < DWU_MAX_INTERP_THREADS &&
		 follow(p, interp + lists[DWU_PY_NEXT_INTERPRETER], &interp));
	return 0;
}

/* Adds the frame at @addr, which has been checked. */
static __always_inline bool add_frame(struct dwu_pass *p,
				      const struct dwu_python_layout *l,
				      unsigned long addr,
				      struct dwu_interp_frame *to)
{
	unsigned long code;

	if (!dwu_word(p, addr + l->frame.code, &code))
		return false;
	code &= ~REFERENCE_FLAGS;
	if (!dwu_object(p, &code))
		return false;
	to->addr = addr;
	to->code = code;
	return true;
}

/*
 * From 3.11: adds the frames from *@frame on, up to @stop or an entry frame, and
 * leaves *@frame there. Like Python itself, it passes over a frame that is still
 * being set up, and so over the interpreter's hidden helpers. Each frame that
 * is not added counts against *@spare.
 */
static __always_inline bool add_run(struct dwu_pass *p, unsigned long *frame,
				    unsigned long stop, u32 *spare)
{
	struct dwu_interp_walk *iw = p->iw;
	const struct dwu_python_layout *l = iw->interp->layout;
	struct dwu_interp_frame *to = iw->frames + iw->nr_frames;
	struct dwu_interp_frame *end = iw->frames + iw->size;
	unsigned long at = *frame, owner, position, prelude;

	while (at != stop) {
		if (!dwu_object(p, &at) ||
		    !dwu_field(p, at + l->frame.owner, 1, &owner))
			return false;
		if (owner >= DWU_PY_OWNER_ENTRY)
			break;
		if (likely(to < end)) {
			if (!add_frame(p, l, at, to) ||
			    !dwu_word(p, at + l->frame.position, &position) ||
			    !dwu_field(p, to->code + l->code.prelude, 4,
				       &prelude))
				return false;
			if (likely(position >=
				   to->code + l->code.instructions +
					   prelude *
						   DWU_PY_INSTRUCTION_BYTES) ||
			    owner == DWU_PY_OWNER_GENERATOR)
				to++;
			else if (!--*spare)
				return false;
		} else {
			iw->is_cut = true;
			/* Only an entry frame, further on, can tell where the run belongs. */
			if (l->link != DWU_PY_BY_ENTRY)
				break;
			if (!--*spare)
				return false;
		}
		if (!dwu_word(p, at + l->frame.previous, &at))
			return false;
	}
	iw->nr_frames = to - iw->frames;
	*frame = at;
	return true;
}

static __always_inline void read_by_entry(struct dwu_pass *p,
					  unsigned long thread)
{
	struct dwu_interp_walk *iw = p->iw;
	const struct dwu_python_layout *l = iw->interp->layout;
	unsigned long frame, link = thread + l->thread.frame;
	u32 native = 0, spare = MAX_PASSED_OVER;

	while (!iw->is_cut && dwu_word(p, link, &frame) &&
	       add_run(p, &frame, 0, &spare) && frame &&
	       dwu_end_run(iw, &native, frame, iw->nr_frames))
		link = frame + l->frame.previous;
}

static __always_inline void read_by_cframe(struct dwu_pass *p,
					   unsigned long thread)
{
	struct dwu_interp_walk *iw = p->iw;
	const struct dwu_python_layout *l = iw->interp->layout;
	unsigned long cframe, outer, frame, stop;
	u32 native = 0, spare = MAX_PASSED_OVER;

	if (!follow(p, thread + l->thread.cframe, &cframe) ||
	    !dwu_word(p, cframe + l->cframe.frame, &frame))
		return;
	/* The last CFrame is a part of the thread's state, and has no run. */
	while (!iw->is_cut &&
	       dwu_word(p, cframe + l->cframe.previous, &outer) &&
	       dwu_object(p, &outer) &&
	       dwu_word(p, outer + l->cframe.frame, &stop)) {
		/* A new CFrame is linked before it has its frame. Its run stays empty. */
		if (!add_run(p, &frame, stop, &spare) &&
		    (iw->nr_runs || !spare))
			return;
		if (!dwu_end_run(iw, &native, cframe, iw->nr_frames))
			return;
		cframe = outer;
		frame = stop;
	}
}

/* Before 3.11: adds all frames. Fails unless it reaches the outermost. */
static __always_inline bool add_all(struct dwu_pass *p, unsigned long thread)
{
	struct dwu_interp_walk *iw = p->iw;
	const struct dwu_python_layout *l = iw->interp->layout;
	struct dwu_interp_frame *to = iw->frames, *end = to + iw->size;
	unsigned long at, link = thread + l->thread.frame;

	while (dwu_word(p, link, &at)) {
		if (to == end || !dwu_object(p, &at)) {
			iw->nr_frames = to - iw->frames;
			return !at;
		}
		if (!add_frame(p, l, at, to++))
			break;
		link = at + l->frame.previous;
	}
	return false;
}

/* These two start a run for each call of the evaluator. They return whether that is all. */
static __always_inline bool find_calls_by_code(struct dwu_interp_walk *iw)
{
	const struct dwu_part *parts = iw->interp->evaluator;
	unsigned long hot = iw->base + parts[0].addr, hot_size = parts[0].size;
	unsigned long cold = iw->base + parts[1].addr,
		      cold_size = parts[1].size;
	struct dwu_interp_run *to = iw->runs;
	const unsigned long *pcs = iw->pcs;
	u32 count = min(iw->nr_native, iw->size);

	/* Only the first PC is not a return address. */
	for (u32 i = 0, back = 0; i < count; i++, back = 1)
		if (pcs[i] - back - hot < hot_size ||
		    pcs[i] - back - cold < cold_size)
			to++->native = i;
	iw->nr_runs = to - iw->runs;
	return iw->is_complete && count == iw->nr_native;
}

static __always_inline bool find_calls_by_cframe(struct dwu_pass *p,
						 unsigned long thread)
{
	const struct dwu_python_layout *l = p->iw->interp->layout;
	unsigned long cframe, outer;
	u32 native = 0;

	if (!follow(p, thread + l->thread.cframe, &cframe))
		return false;
	/* The last CFrame is a part of the thread's state, and its link is never set. */
	for (; cframe - thread >= THREAD_STATE_BYTES; cframe = outer)
		if (!dwu_word(p, cframe + l->cframe.previous, &outer) ||
		    !dwu_object(p, &outer) ||
		    !dwu_end_run(p->iw, &native, cframe, 0))
			return false;
	return true;
}

/* In 3.10, throw() links in generators that wait for another, with no evaluator. */
static __always_inline bool is_suspended(struct dwu_pass *p,
					 unsigned long frame)
{
	const struct dwu_python_layout *l = p->iw->interp->layout;
	unsigned long depth;

	return l->frame.depth &&
	       dwu_field(p, frame + l->frame.depth, 4, &depth) &&
	       (s32)depth >= 0;
}

/*
 * Pairs frames with calls of the evaluator. Where both lists are whole, their
 * lengths show an evaluator that has no frame yet, or frames that have none.
 * More calls than one are left over where the chain is broken, as in a greenlet.
 */
static __always_inline void read_by_count(struct dwu_pass *p,
					  unsigned long thread)
{
	struct dwu_interp_walk *iw = p->iw;
	const struct dwu_python_layout *l = iw->interp->layout;
	bool has_frames = add_all(p, thread);
	bool has_calls = l->link == DWU_PY_BY_CODE ?
				 find_calls_by_code(iw) :
				 find_calls_by_cframe(p, thread);
	struct dwu_interp_run *run = iw->runs, *end = run + iw->nr_runs;
	int surplus = has_frames && has_calls ? iw->nr_frames - iw->nr_runs : 0;
	u32 done = 0;

	if (surplus == -1)
		run++->end = 0;
	for (; surplus > 0 && run < end; run++) {
		for (; surplus > 0 && is_suspended(p, iw->frames[done].addr);
		     surplus--)
			done++;
		run->end = ++done;
	}
	for (end = min(end, run + (iw->nr_frames - done)); run < end; run++)
		run->end = ++done;
	iw->nr_runs = surplus > 0 ? 0 : run - iw->runs;
}

static __always_inline bool read_thread(struct dwu_pass *p)
{
	struct dwu_interp_walk *iw = p->iw;
	const struct dwu_python_layout *l = iw->interp->layout;
	unsigned long thread = find_thread(p);

	iw->nr_frames = 0;
	iw->nr_runs = 0;
	iw->is_cut = false;
	if (!thread)
		return false;
	if (l->link == DWU_PY_BY_ENTRY)
		read_by_entry(p, thread);
	else if (l->link == DWU_PY_BY_CFRAME)
		read_by_cframe(p, thread);
	else
		read_by_count(p, thread);
	/* A cut in a run that has found no place is of no account. */
	iw->is_cut &= iw->nr_runs && iw->runs[iw->nr_runs - 1].end == iw->size;
	return true;
}

static void read_frames(struct dwu_interp_walk *iw)
{
	dwu_reading(iw, read_thread);
}

/* Names and paths are compact strings, whose characters follow their header. */
static __always_inline bool find_string(struct dwu_pass *p,
					const struct dwu_python_layout *l,
					unsigned long addr,
					struct dwu_string *string)
{
	const unsigned long ascii = DWU_PY_COMPACT | DWU_PY_ASCII;
	unsigned long state;

	if (!dwu_object(p, &addr) ||
	    !dwu_field(p, addr + DWU_PY_STRING_STATE, 1, &state) ||
	    !dwu_word(p, addr + DWU_PY_SIZE, &string->size))
		return false;
	if (likely((state & ascii) == ascii)) {
		string->addr = addr + l->ascii;
		string->width = 1;
		/* The first test lets the compiler drop the caller's own. */
		return likely(string->size <= DWU_NAME_BYTES) ||
		       string->size <= DWU_MAX_STRING_BYTES;
	}
	if (string->size > DWU_MAX_STRING_BYTES)
		return false;
	string->addr = addr + l->unicode;
	string->width = state >> DWU_PY_WIDTH_SHIFT & DWU_PY_WIDTH_MASK;
	string->size *= string->width;
	return state & DWU_PY_COMPACT && string->size <= DWU_MAX_STRING_BYTES &&
	       (string->width == 1 || string->width == 2 || string->width == 4);
}

/*
 * Addresses are used again, so only the text says which function a frame is in.
 * Within one walk they are not, and neighbours are often from the same file.
 */
static __always_inline u32 hash_frames(struct dwu_pass *p, u32 count, u64 key)
{
	struct dwu_interp_walk *iw = p->iw;
	const struct dwu_python_layout *l = iw->interp->layout;
	struct dwu_interp_frame *frame = iw->frames, *end = frame + count;
	unsigned long last_path = -1UL;
	struct dwu_string string = {};
	u64 path_hash = 0;

	for (; frame < end; frame++) {
		unsigned long code = frame->code, addr, line;
		u64 hash;

		if (!dwu_word(p, code + l->code.path, &addr))
			break;
		if (addr != last_path) {
			last_path = addr;
			path_hash = ~key;
			if (!find_string(p, l, addr, &string) ||
			    !dwu_hash_string(p, dwu_path_part(string), key,
					     &path_hash))
				break;
		}
		if (!dwu_field(p, code + l->code.first_line, 4, &line))
			break;
		hash = path_hash + (line << 32);
		if (!dwu_word(p, code + l->code.name, &addr) ||
		    !find_string(p, l, addr, &string) ||
		    !dwu_hash_string(p, dwu_name_part(string), key, &hash))
			break;
		frame->hash = hash;
	}
	return frame - iw->frames;
}

static u32 hash(struct dwu_interp_walk *iw, u32 count, u64 key)
{
	return dwu_reading(iw, hash_frames, count, key);
}

static __always_inline bool find_function(struct dwu_pass *p,
					  const struct dwu_interp_frame *frame,
					  struct dwu_function *function)
{
	const struct dwu_python_layout *l = p->iw->interp->layout;
	unsigned long name, path, line;

	if (!dwu_word(p, frame->code + l->code.name, &name) ||
	    !dwu_word(p, frame->code + l->code.path, &path) ||
	    !dwu_field(p, frame->code + l->code.first_line, 4, &line))
		return false;
	function->first_line = line;
	return find_string(p, l, name, &function->name) &&
	       find_string(p, l, path, &function->path);
}

static bool describe(struct dwu_interp_walk *iw,
		     const struct dwu_interp_frame *frame,
		     struct dwu_function *function)
{
	return dwu_reading(iw, find_function, frame, function);
}

/* Reads all that may change or go while the thread runs, only so that it is read. */
void dwu_python_read_all(struct dwu_interp_walk *iw)
{
	const struct dwu_python_layout *l = iw->interp->layout;
	struct dwu_pass pass = dwu_pass(iw, false);
	unsigned long position;

	read_frames(iw);
	for (u32 i = 0; i < iw->nr_frames; i++) {
		dwu_word(&pass, iw->frames[i].addr + l->frame.position,
			 &position);
		is_suspended(&pass, iw->frames[i].addr);
	}
	hash(iw, iw->nr_frames, 0);
}

const struct dwu_runtime dwu_python = {
	.name = "Python",
	.recognise = dwu_python_recognise,
	.read_frames = read_frames,
	.hash = hash,
	.describe = describe,
};
