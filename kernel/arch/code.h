/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steps by the kernel's machine code, where there is no ORC to fall back on.
 *
 * The architecture takes these steps itself, and does not give the walk a
 * reader. Entry code and tracers' trampolines would mislead one, so they have
 * to be recognised first.
 */
#ifndef DWU_ARCH_CODE_H
#define DWU_ARCH_CODE_H

#include "core/code/reader.h"
#include "core/walk/walk.h"

/**
 * struct dwu_kcode - a walk's view of kernel code; owned by that walk
 * @page: the page that was last found to be code, or 0
 * @rule: the result of dwu_kcode_read()
 * @reader: room to read in
 */
struct dwu_kcode {
	unsigned long page;
	struct dwu_code_rule rule;
	struct dwu_code_reader reader;
};

/* Code can be freed between two walks. */
static __always_inline void dwu_kcode_begin(struct dwu_kcode *code)
{
	code->page = 0;
}

bool dwu_kcode_has(struct dwu_kcode *code, unsigned long addr);
bool dwu_kcode_follows_call(struct dwu_kcode *code, const struct dwu_abi *abi,
			    unsigned long ra);
enum dwu_method dwu_kcode_read(struct dwu_kcode *code, struct dwu_walk *w);
bool dwu_kcode_apply(struct dwu_kcode *code, struct dwu_walk *w,
		     struct dwu_frame *caller);
bool dwu_kcode_by_link(struct dwu_walk *w, struct dwu_frame *caller);

#endif /* DWU_ARCH_CODE_H */
