// SPDX-License-Identifier: GPL-2.0
#include "frames.h"

#include <ctype.h>

#define INLINED " (inlined)"

static const char *intern_trimmed(const char *start, const char *end)
{
	while (start < end && isblank((u8)*start))
		start++;
	while (end > start && isblank((u8)end[-1]))
		end--;
	return intern(start, end - start);
}

static void trim_end(char *text)
{
	for (char *end = strchr(text, 0); end > text && isblank((u8)end[-1]);)
		*--end = '\0';
}

static bool cut_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), size = strlen(suffix);

	if (length < size || strcmp(text + length - size, suffix))
		return false;
	text[length - size] = '\0';
	return true;
}

/* Cuts off a last number after @mark: hexadecimal with 0x, else decimal. */
static bool cut_number(char *text, char mark, bool decimal, u64 *number)
{
	char *at = strrchr(text, mark), *digits;
	bool hex;

	if (!at || at == text)
		return false;
	hex = !strncmp(at + 1, "0x", 2);
	digits = at + 1 + 2 * hex;
	if (!(hex || decimal) || !*digits ||
	    digits[strspn(digits, hex ? HEX : DIGITS)])
		return false;
	*number = strtoull(digits, NULL, hex ? 16 : 10);
	*at = '\0';
	return true;
}

/* C++ names and paths both have " (" in them, but only objects go on so. */
static char *find_object(char *text)
{
	char *last = NULL;

	for (char *at = text; (at = strchr(at, '(')); at++) {
		if (at > text && !isblank((u8)at[-1]))
			continue;
		if (at[1] == '/' || at[1] == '[')
			return at;
		last = at;
	}
	return last;
}

static void cut_object(char *text, struct frame *frame)
{
	char *end = text + strlen(text), *at = NULL, *name;

	if (end > text && end[-1] == ')') {
		at = find_object(text);
		if (!at)
			return;
		end[-1] = '\0';
	} else if (end > text && end[-1] == ']') {
		/* The kernel prints "symbol+0x1/0x2 [module]". */
		at = strstr(text, " [");
		if (at && !memchr(text, '+', at - text))
			return;
	}
	if (!at)
		return;
	*at = '\0';
	name = at + 1;
	frame->has_file_offset =
		cut_number(name, '+', false, &frame->file_offset);
	if (strcmp(name, "[unknown]"))
		frame->object = intern_trimmed(name, strchr(name, 0));
}

static void parse(char *text, struct frame *frame)
{
	char *rest = text + 2 * !strncasecmp(text, "0x", 2);
	size_t digits = strspn(rest, HEX);

	trim_end(text);
	frame->inlined = cut_suffix(text, INLINED);
	frame->has_address = digits && digits <= ADDRESS_WIDTH &&
			     (!rest[digits] || isblank((u8)rest[digits]));
	if (frame->has_address)
		frame->address = strtoull(rest, &rest, 16);
	else
		rest = text;
	cut_object(rest, frame);
	rest += strspn(rest, BLANKS);
	trim_end(rest);

	cut_number(rest, '/', false, &frame->size);
	frame->has_offset = cut_number(rest, '+', true, &frame->offset);
	if (*rest && strcmp(rest, "[unknown]") && !starts_with(rest, "0x"))
		frame->symbol = intern(rest, strlen(rest));
	else
		frame->has_offset = false;
}

/* A profile has the same few lines over and over, so each is read once. */
const struct frame *frame_parse(const char *text)
{
	static struct dict known;
	size_t length = strlen(text);
	struct frame *frame = dict_find(&known, text, length), new;
	char *copy;

	if (frame)
		return frame;
	new = (struct frame){};
	copy = xstrdup(text);
	parse(copy + strspn(copy, BLANKS), &new);
	free(copy);
	if (!new.has_address && !new.has_offset)
		return NULL;
	frame = dict_add(&known, text, length, sizeof(*frame));
	*frame = new;
	return frame;
}

/* Where perf knows no line, it prints "object[address]" or "??:0". */
void frame_add_source_line(struct frame *frame, const char *text)
{
	char *line = xstrdup(text + strspn(text, BLANKS));
	const char *colon;

	trim_end(line);
	frame->inlined |= cut_suffix(line, INLINED);
	colon = strrchr(line, ':');
	if (!frame->line && colon && colon[1] &&
	    !colon[1 + strspn(colon + 1, DIGITS)] && *line != '?')
		frame->line = intern(line, strlen(line));
	free(line);
}
