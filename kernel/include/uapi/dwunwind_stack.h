/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * /dev/dwunwind: two ioctls give the kernel frames and the user registers of a
 * thread. The caller can walk the user stack from those.
 */
#ifndef _UAPI_DWUNWIND_STACK_H
#define _UAPI_DWUNWIND_STACK_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* The kernel frames reach the outermost one. */
#define DWUNWIND_STACK_COMPLETE 1
/* The thread has a user stack, and the fields from @exec_id on are set. */
#define DWUNWIND_STACK_USER 2
/* It has one, but is a 32-bit task on a 64-bit kernel. */
#define DWUNWIND_STACK_COMPAT 4

/**
 * struct dwunwind_stack - the argument of DWUNWIND_IOC_STACK
 * @fd: the thread's /proc/PID/task/TID/personality, open for reading. It names
 *	the thread, and the caller must be allowed to read it now, which takes
 *	the right to attach with ptrace.
 * @frames_size: room at @frames, or 0 if they are not wanted
 * @frames: points to room for a string, with a line for each kernel frame,
 *	innermost first. A line is "symbol+offset/size [module]" as in
 *	/proc/PID/stack, or "?". It never holds an address.
 * @flags: in: 0; out: DWUNWIND_STACK_*
 * @state: out: the thread's state, as the letter that /proc shows
 * @switches: out: if a later call succeeds and gives the same number, then the
 *	thread has not run in between
 * @exec_id: out: changes when the process runs another program
 * @start_stack: out: the SP with which the program began
 * @vector_size: out: bytes in an SVE vector on arm64, else 0
 * @pc: out: where the thread left user mode
 * @sp: out: its SP there
 * @regs: out: its other general registers, by DWARF number
 * @known: out: a bit for each of @regs that is set
 * @thread_pointer: out: its register for thread-local storage
 *
 * The call needs CAP_SYS_ADMIN. It fails with EAGAIN if the thread is on a CPU
 * or ran meanwhile, ESRCH if it is gone, EPERM if the caller may not see it,
 * and EBADF if @fd is any other file. It waits, killably, only for an exec.
 */
struct dwunwind_stack {
	__s32 fd;
	__u32 frames_size;
	__u64 frames;
	__u32 flags;
	__u32 state;
	__u64 switches;
	__u64 exec_id;
	__u64 start_stack;
	__u64 vector_size;
	__u64 pc;
	__u64 sp;
	__u64 regs[32];
	__u64 known;
	__u64 thread_pointer;
};

#define DWUNWIND_IOC_STACK _IOWR(0xdf, 0x81, struct dwunwind_stack)

/* The most that @copy_size can be. */
#define DWUNWIND_MAX_COPY (8U << 20)

#define DWUNWIND_MAX_WORDS 16384

/* What was read at @addr: 1, 4 or 8 bytes, extended with zeros */
struct dwunwind_word {
	__u64 addr;
	__u64 value;
};

/**
 * struct dwunwind_interp - a CPython in the thread; only for the tool of the
 *	same version, which has the same reader
 * @version: as 0xMMmm, or 0 if there is none
 * @offsets: those that differ between builds
 * @state: the address of _PyRuntime
 * @words: points to room for %DWUNWIND_MAX_WORDS of &struct dwunwind_word
 * @nr_words: out: how many the reader has read, to find the thread's frames
 */
struct dwunwind_interp {
	__u32 version;
	__u32 offsets[3];
	__u64 state;
	__u64 words;
	__u64 nr_words;
};

/**
 * struct dwunwind_sample - the argument of DWUNWIND_IOC_SAMPLE
 * @stack: as above, but @stack.switches has no meaning
 * @copy: points to room for the thread's user stack. A page that was not
 *	resident is all zeros there.
 * @copy_start: out: the address of its first byte, at or just below SP
 * @copy_size: in: the room; out: the bytes copied
 * @has_more: out: 1 if the stack may go on beyond those, else 0
 * @interp: for frames that are not on the stack; may be all zeros
 *
 * This is for a thread that is running. Its CPU is interrupted once, and takes
 * all of this at one moment. The errors are as above, but EAGAIN means that the
 * thread was not on a CPU. The call waits for the CPU to take the interrupt.
 */
struct dwunwind_sample {
	struct dwunwind_stack stack;
	__u64 copy;
	__u64 copy_start;
	__u32 copy_size;
	__u32 has_more;
	struct dwunwind_interp interp;
};

#define DWUNWIND_IOC_SAMPLE _IOWR(0xdf, 0x88, struct dwunwind_sample)

#endif /* _UAPI_DWUNWIND_STACK_H */
