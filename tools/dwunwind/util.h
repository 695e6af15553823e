/* SPDX-License-Identifier: GPL-2.0 */
/* Messages, memory and small files. */
#ifndef TOOL_UTIL_H
#define TOOL_UTIL_H

#include <getopt.h>
#include <stdio.h>
#include <time.h>

#include "core/base.h"

#define __printf(string, first) __attribute__((format(printf, string, first)))

/* Exit statuses, beside 0 */
#define EXIT_FINDINGS 1 /* it ran, and the answer is no */
#define EXIT_TROUBLE 2 /* a wrong call, or input that cannot be read */

/* One line on stderr, after "dwunwind: ". The text goes through put_text(). */
void complain(const char *format, ...) __printf(1, 2);
/* For one of very many files. After a few, @format's are only counted. */
void complain_of_many(const char *format, ...) __printf(1, 2);
_Noreturn void die(const char *format, ...) __printf(1, 2);

/*
 * Names come from untrusted files. These write control characters, and bytes
 * that are not UTF-8, as \xNN. The caller frees escape_text()'s result.
 */
void put_text(FILE *out, const char *text);
char *escape_text(const char *text);
void print_line(const char *format, ...) __printf(1, 2);

/* Undoes the module's \ooo in place. */
void unescape_octal(char *text);

static __always_inline bool starts_with(const char *text, const char *prefix)
{
	return *text == *prefix && !strncmp(text, prefix, strlen(prefix));
}

/* From what waitpid() gives to what a shell would */
static inline int shell_status(int status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
				     WEXITSTATUS(status);
}

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* In nanoseconds */
u64 clock_now(clockid_t clock);

/* For a child that will not exec: closes all descriptors but @fd, which becomes 0. */
void keep_only_fd(int fd);

/* A path that opens @fd's file again. It lasts until the next call. */
const char *fd_path(int fd);

/* A whole machine has more files and threads than the soft limit allows. */
void allow_many_files(void);

/* These add a NUL, or return NULL with errno set. @size is optional. */
char *read_all(int fd, size_t *size);
char *read_file(const char *path, size_t *size);

/* These exit when memory runs out. */
void *must(void *allocated);
void *xcalloc(size_t count, size_t size);
char *xstrdup(const char *text);
char *xasprintf(const char *format, ...) __printf(1, 2);
void *grow_array(void *array, size_t count, size_t size);

/* Appends a zeroed element to an array made only so, and points at it. */
#define array_add(array, count)                                       \
	({                                                            \
		(array) = grow_array(array, count, sizeof(*(array))); \
		&(array)[(count)++];                                  \
	})

/* For qsort() callbacks */
#define compare(a, b) (((a) > (b)) - ((a) < (b)))

/* Unlike qsort(), takes the NULL of an empty array. */
#define array_sort(array, count, order)                               \
	do {                                                          \
		if (count)                                            \
			qsort(array, count, sizeof(*(array)), order); \
	} while (0)

/* Counts the elements, sorted by @member, in which that is at most @key. */
#define array_rank(array, count, member, key)                       \
	({                                                          \
		size_t low_ = 0, high_ = (count);                   \
		while (low_ < high_) {                              \
			size_t middle_ = low_ + (high_ - low_) / 2; \
			if ((array)[middle_].member <= (key))       \
				low_ = middle_ + 1;                 \
			else                                        \
				high_ = middle_;                    \
		}                                                   \
		low_;                                               \
	})

#endif /* TOOL_UTIL_H */
