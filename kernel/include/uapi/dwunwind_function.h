/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * /dev/dwunwind: the names of interpreted functions.
 *
 * In a user stack, such a function is a mark. It follows the native frame of
 * the evaluator that runs it, or another function that the same evaluator runs.
 * Its low bits are a hash of its name, file and first line, with a key that is
 * drawn for each user when the module is loaded.
 */
#ifndef _UAPI_DWUNWIND_FUNCTION_H
#define _UAPI_DWUNWIND_FUNCTION_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* A kind of mark; see dwunwind_marks.h. */
#define DWUNWIND_MARK_FUNCTION 0xdf01000000000000ULL

/* In a form: the bytes in a character, which is a code point in native order */
#define DWUNWIND_TEXT_WIDTH 7
/* The name has lost its end, or the path its start. */
#define DWUNWIND_TEXT_CUT 8

/* The sizes are in bytes. The texts are the process's own, and so untrusted. */
struct dwunwind_function_text {
	__u32 first_line;
	__u8 name_size;
	__u8 name_form;
	__u8 path_size;
	__u8 path_form;
	__u64 name[12];
	__u64 path[19];
};

struct dwunwind_function {
	__u64 mark;
	struct dwunwind_function_text text;
};

/*
 * From now on, events that ask for marks get interpreted functions too. The
 * module then keeps a table of names until it is removed.
 */
#define DWUNWIND_IOC_WANT_FUNCTIONS _IO(0xdf, 0x82)

/* Gives the text for a mark, or fails with ENOENT. Both need CAP_SYS_ADMIN. */
#define DWUNWIND_IOC_FUNCTION _IOWR(0xdf, 0x83, struct dwunwind_function)

#endif /* _UAPI_DWUNWIND_FUNCTION_H */
