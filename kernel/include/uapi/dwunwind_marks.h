/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * A callchain holds only addresses, so it cannot say that it was cut. A perf
 * event can ask for marks: entries that are no addresses.
 *
 * All that the kernel tells a walker of the event is its sample_max_stack, so
 * that carries the request: 121, 249, and so on in steps of 128. Nobody else
 * has a reason for such a depth, and BPF's own walks never get marks.
 */
#ifndef _UAPI_DWUNWIND_MARKS_H
#define _UAPI_DWUNWIND_MARKS_H

#define DWUNWIND_MARKED_STEP 128
#define DWUNWIND_MARKED_DEPTH 121

/* The top 16 bits of a mark tell its kind. */
#define DWUNWIND_MARK_KIND 0xffff000000000000ULL

/*
 * The last entry of a user stack. The low bits are 1 if the stack is whole.
 * Other values say why it is not, and are private to one version.
 */
#define DWUNWIND_MARK_END 0xdf00000000000000ULL

#endif /* _UAPI_DWUNWIND_MARKS_H */
