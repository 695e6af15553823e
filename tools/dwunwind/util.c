// SPDX-License-Identifier: GPL-2.0
#include "util.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_ALIKE 10

/* Returns the size of the printable UTF-8 character at @s, or 0. */
static size_t printable_size(const u8 *s)
{
	/* Below these lie control characters and overlong forms. */
	static const u32 lowest[] = { [2] = 0xa0, 0x800, 0x10000 };
	size_t size = 2 + (*s >= 0xe0) + (*s >= 0xf0);
	u32 code = *s & (0xff >> size);

	if (*s < 0xc0)
		return *s >= ' ' && *s <= '~';
	for (size_t i = 1; i < size; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}
	/* XML allows neither U+FFFE nor U+FFFF. */
	if (code < lowest[size] || code > 0x10ffff ||
	    (code & ~0x7ff) == 0xd800 || (code | 1) == 0xffff)
		return 0;
	return size;
}

void put_text(FILE *out, const char *text)
{
	const u8 *s = (const u8 *)text;

	while (*s) {
		size_t run = 0, size;

		while ((size = printable_size(s + run)))
			run += size;
		fwrite(s, 1, run, out);
		s += run;
		if (*s)
			fprintf(out, "\\x%02x", *s++);
	}
}

char *escape_text(const char *text)
{
	char *result;
	size_t size;
	FILE *out = must(open_memstream(&result, &size));

	put_text(out, text);
	fclose(out);
	return must(result);
}

static __printf(1, 0) char *format_text(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

static __printf(3, 0) void put_line(FILE *out, const char *prefix,
				    const char *format, va_list args)
{
	char *text = format_text(format, args);

	if (out == stderr)
		fflush(stdout);
	fputs(prefix, out);
	put_text(out, text);
	fputc('\n', out);
	free(text);
}

void print_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_line(stdout, "", format, args);
	va_end(args);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_line(stderr, "dwunwind: ", format, args);
	va_end(args);
}

struct complaint {
	const char *format;
	size_t count;
	char *last;
};

static struct complaint *complaints;
static size_t nr_complaints;

static void count_the_rest(void)
{
	for (size_t i = 0; i < nr_complaints; i++) {
		const struct complaint *c = &complaints[i];

		if (c->count == MAX_ALIKE + 1)
			complain("%s", c->last);
		else if (c->last)
			complain("%zu more are not listed, such as %s",
				 c->count - MAX_ALIKE, c->last);
	}
}

void complain_of_many(const char *format, ...)
{
	struct complaint *c = NULL;
	va_list args;

	if (!nr_complaints)
		atexit(count_the_rest);
	for (size_t i = 0; i < nr_complaints; i++)
		if (complaints[i].format == format)
			c = &complaints[i];
	c = c ?: array_add(complaints, nr_complaints);
	c->format = format;
	free(c->last);
	va_start(args, format);
	if (++c->count <= MAX_ALIKE)
		put_line(stderr, "dwunwind: ", format, args);
	else
		c->last = format_text(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_line(stderr, "dwunwind: ", format, args);
	va_end(args);
	exit(EXIT_TROUBLE);
}

void *must(void *allocated)
{
	if (!allocated) {
		fputs("dwunwind: out of memory\n", stderr);
		exit(EXIT_TROUBLE);
	}
	return allocated;
}

void *xcalloc(size_t count, size_t size)
{
	return must(calloc(count ?: 1, size ?: 1));
}

char *xstrdup(const char *text)
{
	return must(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = format_text(format, args);
	va_end(args);
	return text;
}

/* The capacity is implied: the next power of two from @count. */
void *grow_array(void *array, size_t count, size_t size)
{
	if (!(count & (count - 1)))
		array = must(reallocarray(array, 2 * count ?: 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

u64 clock_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void keep_only_fd(int fd)
{
	dup2(fd, STDIN_FILENO);
	syscall(SYS_close_range, STDIN_FILENO + 1, ~0U, 0);
}

const char *fd_path(int fd)
{
	static char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

char *read_all(int fd, size_t *size)
{
	size_t used = 0, capacity = 0;
	char *data = NULL;
	ssize_t got;

	do {
		if (used == capacity) {
			capacity = 2 * capacity ?: 16384;
			data = must(realloc(data, capacity + 1));
		}
		got = read(fd, data + used, capacity - used);
		if (got < 0) {
			free(data);
			return NULL;
		}
		used += got;
	} while (got);

	data[used] = '\0';
	if (size)
		*size = used;
	return data;
}

char *read_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *data;

	if (fd < 0)
		return NULL;
	data = read_all(fd, size);
	close(fd);
	return data;
}

void unescape_octal(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (from[1] & 7) << 6 | (from[2] & 7) << 3 |
			      (from[3] & 7);
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
}
