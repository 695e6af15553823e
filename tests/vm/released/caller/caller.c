// SPDX-License-Identifier: GPL-2.0
/* Builds only if the headers and the exports have all that was released. */
#include <linux/module.h>

#include <dwunwind.h>
#include <uapi/dwunwind_function.h>
#include <uapi/dwunwind_load.h>
#include <uapi/dwunwind_marks.h>
#include <uapi/dwunwind_stack.h>

/* The compiler checks the type, and modpost looks for the export. */
#define EXPORTED(result, name, ...)                              \
	static void *kept_##name __used =                        \
		_Generic(dwunwind_##name, result(*)(__VA_ARGS__) \
			 : dwunwind_##name)

EXPORTED(void *, return_address, unsigned int);
EXPORTED(unsigned int, stack_save, unsigned long *, unsigned int, unsigned int);
EXPORTED(unsigned int, stack_save_regs, struct pt_regs *, unsigned long *,
	 unsigned int, unsigned int);
EXPORTED(unsigned int, stack_save_tsk, struct task_struct *, unsigned long *,
	 unsigned int, unsigned int);
EXPORTED(unsigned int, stack_save_user, unsigned long *, unsigned int);
EXPORTED(struct dwunwind_iter *, iter_start, struct task_struct *,
	 struct pt_regs *);
EXPORTED(bool, iter_next, struct dwunwind_iter *, struct dwunwind_frame *);
EXPORTED(bool, iter_reg, struct dwunwind_iter *, unsigned int, unsigned long *);
EXPORTED(bool, iter_stop, struct dwunwind_iter *);
EXPORTED(void, print, struct task_struct *, struct pt_regs *, const char *);

#ifndef return_address
#error return_address() is gone
#endif

static_assert(DWUNWIND_START == 0);
static_assert(DWUNWIND_DWARF == 1);
static_assert(DWUNWIND_FALLBACK == 2);

#define FIELD(type, name, offset, size)                                     \
	static_assert(offsetof(struct dwunwind_##type, name) == (offset) && \
		      sizeof_field(struct dwunwind_##type, name) == (size))

static_assert(sizeof(struct dwunwind_frame) == 24);
FIELD(frame, pc, 0, 8);
FIELD(frame, sp, 8, 8);
FIELD(frame, interrupted, 16, 1);
FIELD(frame, source, 20, 4);

static_assert(sizeof(struct dwunwind_span) == 256);
FIELD(span, addr, 0, 8);
FIELD(span, size, 8, 8);
FIELD(span, anchor_addr, 16, 8);
FIELD(span, anchor, 24, 232);

static_assert(sizeof(struct dwunwind_range) == 16);
FIELD(range, start, 0, 8);
FIELD(range, end, 8, 8);

FIELD(load, flags, 0, 4);
FIELD(load, build_id_size, 4, 4);
FIELD(load, build_id, 8, 64);
FIELD(load, module, 72, 64);
FIELD(load, cfi, 136, 8);
FIELD(load, cfi_size, 144, 8);
FIELD(load, cfi_addr, 152, 8);
FIELD(load, spans, 160, 8);
FIELD(load, distrusted, 168, 8);
FIELD(load, nr_spans, 176, 4);
FIELD(load, nr_distrusted, 180, 4);
FIELD(load, bytes, 184, 8);
FIELD(load, rows, 192, 4);
FIELD(load, dropped, 196, 4);
FIELD(load, error, 200, 128);

/* The number includes the size of struct dwunwind_load. */
static_assert(DWUNWIND_IOC_LOAD == 0xc148df80);
static_assert(DWUNWIND_LOAD_DEBUG_FRAME == 1);
static_assert(!__builtin_strcmp(DWUNWIND_DEVICE, "dwunwind"));
static_assert(!__builtin_strcmp(DWUNWIND_KERNEL_ANCHOR, "sprint_symbol"));

static_assert(DWUNWIND_IOC_STACK == 0xc158df81);
static_assert(DWUNWIND_IOC_SAMPLE == 0xc198df88);
static_assert(DWUNWIND_IOC_WANT_FUNCTIONS == 0xdf82);
static_assert(DWUNWIND_IOC_FUNCTION == 0xc108df83);
static_assert(DWUNWIND_MARKED_DEPTH == 121 && DWUNWIND_MARKED_STEP == 128);
static_assert(DWUNWIND_MARK_END == 0xdf00000000000000);
static_assert(DWUNWIND_MARK_FUNCTION == 0xdf01000000000000);

MODULE_DESCRIPTION("Uses all of the released interface");
MODULE_LICENSE("GPL");
