// SPDX-License-Identifier: GPL-2.0
/*
 * perf script quotes nothing, and -F can leave out any field. A sample is
 *
 *	COMM PID[/TID] [CPU] TIME: PERIOD EVENT: TEXT
 *	<tab>ADDRESS SYMBOL+OFFSET (OBJECT[+OFFSET])
 *	  FILE:LINE
 *
 * or, without a callchain, has its one frame at the end of the first line.
 */
#include "script.h"

#include <ctype.h>

#define DIGITS "0123456789"
#define HEX DIGITS "abcdefABCDEF"
#define BLANKS " \t"
#define ADDRESS_WIDTH 16
#define TIME_DECIMALS 6
#define INLINED " (inlined)"

static char *copy_trimmed(const char *start, const char *end)
{
	while (start < end && isblank((u8)*start))
		start++;
	while (end > start && isblank((u8)end[-1]))
		end--;
	return must(strndup(start, end - start));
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
	char *end = text + strlen(text), *at = NULL;

	if (end > text && end[-1] == ')') {
		at = find_object(text);
		if (at)
			frame->object = copy_trimmed(at + 1, end - 1);
	} else if (end > text && end[-1] == ']') {
		/* The kernel prints "symbol+0x1/0x2 [module]". */
		at = strstr(text, " [");
		if (at && memchr(text, '+', at - text))
			frame->object = copy_trimmed(at, end);
	}
	if (!frame->object)
		return;
	*at = '\0';
	frame->has_file_offset =
		cut_number(frame->object, '+', false, &frame->file_offset);
	if (!strcmp(frame->object, "[unknown]")) {
		free(frame->object);
		frame->object = NULL;
	}
}

static void frame_deinit(struct frame *frame)
{
	free(frame->symbol);
	free(frame->object);
	free(frame->line);
}

bool script_add_frame(struct sample *sample, const char *text)
{
	char *copy = copy_trimmed(text, text + strlen(text));
	char *rest = copy + 2 * !strncasecmp(copy, "0x", 2);
	size_t digits = strspn(rest, HEX);
	struct frame frame = { .inlined = cut_suffix(copy, INLINED) };

	frame.has_address = digits && digits <= ADDRESS_WIDTH &&
			    (!rest[digits] || isblank((u8)rest[digits]));
	if (frame.has_address)
		frame.address = strtoull(rest, &rest, 16);
	else
		rest = copy;
	cut_object(rest, &frame);
	frame.symbol = copy_trimmed(rest, rest + strlen(rest));
	free(copy);

	cut_number(frame.symbol, '/', false, &frame.size);
	frame.has_offset = cut_number(frame.symbol, '+', true, &frame.offset);
	if (!*frame.symbol || !strcmp(frame.symbol, "[unknown]") ||
	    !strncmp(frame.symbol, "0x", 2)) {
		free(frame.symbol);
		frame.symbol = NULL;
		frame.has_offset = false;
	}
	if (!frame.has_address && !frame.has_offset) {
		frame_deinit(&frame);
		return false;
	}
	*array_add(sample->frames, sample->nr_frames) = frame;
	return true;
}

static const char *next_word(const char *at)
{
	at += strcspn(at, BLANKS);
	return at + strspn(at, BLANKS);
}

static const char *find_time(const char *line)
{
	for (const char *at = line; *at; at = next_word(at)) {
		const char *point = at + strspn(at, DIGITS);
		size_t decimals = *point == '.' ? strspn(point + 1, DIGITS) : 0;

		if (point > at && decimals >= TIME_DECIMALS &&
		    point[1 + decimals] == ':')
			return at;
	}
	return NULL;
}

/* Finds the last address that is padded as perf does, behind other text. */
static char *find_own_frame(char *line)
{
	char *first = line + strspn(line, BLANKS), *found = NULL;

	for (char *at = first; (at = strchr(at, ' ')); at++) {
		char *digits = at + strspn(at, " ");
		char *end = digits + strspn(digits, HEX);

		if (end > digits && end - at > ADDRESS_WIDTH &&
		    (!*end || *end == ' '))
			found = digits - 1;
		at = digits - 1;
	}
	return found;
}

/* Returns the start of the word before @end, if it has only @allowed bytes. */
static const char *back_over(const char *line, const char *end,
			     const char *allowed, char first)
{
	const char *at = end;

	while (at > line && isblank((u8)at[-1]))
		at--;
	while (at > line && strchr(allowed, at[-1]))
		at--;
	if (at > line && !isblank((u8)at[-1]))
		return end;
	return !first || *at == first ? at : end;
}

static void parse_header(struct sample *sample)
{
	const char *line = sample->header, *time = find_time(line);
	const char *event = time ? next_word(time) : next_word(line);
	const char *end;

	while (*event && event[strcspn(event, BLANKS) - 1] != ':')
		event = next_word(event);
	if (*event)
		sample->event =
			copy_trimmed(event, event + strcspn(event, BLANKS) - 1);
	end = back_over(line, time ?: event, "[]" DIGITS, '[');
	end = back_over(line, end, "-/" DIGITS, 0);
	if (end > line)
		sample->comm = copy_trimmed(line, end);
}

struct parser {
	const struct script_reader *reader;
	struct sample sample;
	size_t nr_frames;
};

static void finish_sample(struct parser *parser)
{
	struct sample *sample = &parser->sample;

	if (sample->header && !sample->nr_frames) {
		char *frame = find_own_frame(sample->header);

		if (frame && script_add_frame(sample, frame))
			frame[0] = '\0';
	}
	if (sample->nr_frames ||
	    (sample->header && find_time(sample->header))) {
		if (sample->header)
			parse_header(sample);
		parser->nr_frames += sample->nr_frames;
		parser->reader->sample(sample);
	}
	for_each_frame(frame, sample)
		frame_deinit(frame);
	free(sample->frames);
	free(sample->header);
	free(sample->comm);
	free(sample->event);
	*sample = (struct sample){ .weight = 1 };
}

/* What -F +srcline puts below a frame. It has "object[address]" for none. */
static void add_source_line(struct sample *sample, const char *text)
{
	char *line = copy_trimmed(text, text + strlen(text));
	struct frame *frame = &sample->frames[sample->nr_frames - 1];
	const char *colon;

	frame->inlined |= cut_suffix(line, INLINED);
	colon = strrchr(line, ':');
	if (!frame->line && colon && isdigit((u8)colon[1]) && *line != '?')
		swap(frame->line, line);
	free(line);
}

static bool is_header(char *line)
{
	if (*line == '\t')
		return false;
	/* perf ends each field with a space, which tells "cc1 " from 0xcc1. */
	return find_time(line) || find_own_frame(line) ||
	       (*line != ' ' && line[strlen(line) - 1] == ' ');
}

static void parse_line(struct parser *parser, char *line)
{
	struct sample *sample = &parser->sample;
	const char *text = line + strspn(line, BLANKS);
	const char *record = strstr(line, " PERF_RECORD_");
	bool header = *text && is_header(line);

	if (*line == '#' && !find_time(line)) {
		finish_sample(parser);
		parser->reader->comment(line);
	} else if (!*text) {
		finish_sample(parser);
	} else if (record && *line != '\t') {
		finish_sample(parser);
		parser->reader->record(record + 1);
	} else if (sscanf(line, "]: %llu", &sample->weight) == 1) {
		/* The end of a bpftrace map's key, and its count */
		finish_sample(parser);
	} else if (!header && script_add_frame(sample, text)) {
		return;
	} else if (header || text == line) {
		finish_sample(parser);
		sample->header = xstrdup(text);
	} else if (sample->nr_frames) {
		add_source_line(sample, text);
	}
}

static void check_start(const char *name, const char *line, size_t length)
{
	if (!strncmp(line, "PERFILE", 7))
		die("%s is perf's own data; run 'perf script -i FILE | dwunwind symbolize'",
		    name);
	if (!strncmp(line, ELFMAG, SELFMAG))
		die("%s is an ELF file; name it with --file", name);
	if (memchr(line, '\0', length))
		die("%s is not ASCII or UTF-8 text; give the output of 'perf script' as it is",
		    name);
}

size_t script_read(FILE *in, const char *name,
		   const struct script_reader *reader)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct parser parser = { reader, { .weight = 1 } };
	char *line = NULL;
	ssize_t length;
	size_t size;

	for (bool first = true; (length = getline(&line, &size, in)) > 0;
	     first = false) {
		if (first)
			check_start(name, line, length);
		cut_suffix(line, "\n");
		cut_suffix(line, "\r");
		parse_line(&parser,
			   line + 3 * !strncmp(line, byte_order_mark, 3));
	}
	if (ferror(in))
		die("%s: %m", name);
	finish_sample(&parser);
	free(line);
	return parser.nr_frames;
}
