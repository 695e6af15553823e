// SPDX-License-Identifier: GPL-2.0
/*
 * Divides the text into samples. From perf script, a sample is
 *
 *	HEADER
 *	<tab>ADDRESS SYMBOL+OFFSET (OBJECT[+OFFSET])
 *	  FILE:LINE
 *	<a blank line, or further fields>
 *
 * or, without a callchain, has its one frame at the end of the header. From
 * bpftrace, it is "@[", frames, and "]: COUNT". From bcc's memleak, it is a
 * line that counts bytes, and frames.
 */
#include "script.h"

#include <ctype.h>

#include "file/decompress.h"
#include "frames.h"
#include "header.h"
#include "log.h"

#define MIN_BUILD_ID_DIGITS 16

/**
 * struct parser - the input so far
 * @reader: gets what is read
 * @name: the input's, for messages
 * @line_number: of the line being read
 * @sample: the one being read. Its @frames are used again for the next.
 * @capacity: of those @frames
 * @text: for @sample's
 * @text_length: its length
 * @text_room: its capacity
 * @header: what @sample's header says
 * @nr_blanks: the blank lines just before this one
 * @nr_frames: those handed to @reader
 * @follows_text: the line before this one is not blank
 * @single_spaced: two lines of text have been seen with no blank one between
 * @tabbed: frames begin with a tab, so other lines are no frames
 * @callchains: a sample has had frames on lines of their own
 * @ends_in_blank: a blank line came after the last such sample
 * @has_own_frame: @sample's one frame was on its first line
 * @new_stack: the next frame begins a further stack in a bpftrace map's key
 */
struct parser {
	const struct script_reader *reader;
	const char *name;
	size_t line_number;
	struct sample sample;
	size_t capacity;
	char *text;
	size_t text_length;
	size_t text_room;
	struct header header;
	size_t nr_blanks;
	size_t nr_frames;
	bool follows_text;
	bool single_spaced;
	bool tabbed;
	bool callchains;
	bool ends_in_blank;
	bool has_own_frame;
	bool new_stack;
};

static void add_frame(struct parser *p, const struct frame *frame)
{
	struct sample *s = &p->sample;

	if (s->nr_frames == p->capacity) {
		p->capacity = 2 * p->capacity ?: 128;
		s->frames = must(
			reallocarray(s->frames, p->capacity, sizeof(*frame)));
	}
	s->frames[s->nr_frames] = *frame;
	s->frames[s->nr_frames++].new_stack = p->new_stack;
	p->new_stack = false;
}

static void drop_sample(struct parser *p)
{
	free(p->sample.header);
	free(p->sample.footer);
	p->sample = (struct sample){ .weight = 1, .frames = p->sample.frames };
	p->header = (struct header){};
	p->text_length = 0;
	p->has_own_frame = false;
	p->new_stack = false;
}

static bool in_map(const struct parser *p)
{
	const char *header = p->sample.header;

	return header && *header == '@' && !p->header.nr_fields &&
	       strchr(header, '[') && !strstr(header, "]: ");
}

/* Other text can look like a header with few fields. */
static bool is_from_perf(const struct header *h)
{
	return h->has_time || (h->tid && h->event);
}

static void keep_text(struct parser *p, const char *line, size_t length)
{
	if (is_from_perf(&p->header) || in_map(p) ||
	    (!p->sample.header && !p->sample.nr_frames))
		return;
	if (p->text_length + length >= p->text_room) {
		p->text_room = 2 * (p->text_length + length);
		p->text = must(realloc(p->text, p->text_room));
	}
	*(char *)mempcpy(p->text + p->text_length, line, length) = '\0';
	p->text_length += length;
}

static void take_own_frame(struct parser *p)
{
	char *line = p->sample.header, *text;
	size_t start, length = header_own_frame(line, &start);
	const struct frame *frame;

	if (!length)
		return;
	text = must(strndup(line + start, length));
	frame = frame_parse(text);
	free(text);
	/* Logs have long numbers too, but perf pads the start of such a line. */
	if (!frame || (!frame->object && *line != ' ' && !p->header.tid &&
		       !p->header.has_time))
		return;
	add_frame(p, frame);
	p->has_own_frame = true;
	while (start > 1 && line[start - 2] == ' ')
		start--;
	line[start] = '\0';
	p->header = header_parse(line);
}

static void finish_sample(struct parser *p)
{
	const struct header *h = &p->header;
	struct sample *s = &p->sample;

	if (s->header && !s->nr_frames)
		take_own_frame(p);
	else if (s->nr_frames && !p->has_own_frame)
		p->callchains = true;
	if (h->comm_length && !in_map(p))
		s->comm = intern(h->comm, h->comm_length);
	if (h->event_length)
		s->event = intern(h->event, h->event_length);
	s->pid = h->pid;
	s->tid = h->tid;
	s->text = p->text_length ? p->text : NULL;
	/* A callchain can be empty. A title or a warning is no sample. */
	if (s->nr_frames || is_from_perf(h) || (in_map(p) && s->footer)) {
		p->nr_frames += s->nr_frames;
		p->ends_in_blank = p->nr_blanks;
		p->reader->sample(s);
	} else if (s->text) {
		p->reader->text(s->text);
	}
	drop_sample(p);
}

static void start_sample(struct parser *p, const char *line)
{
	struct sample *s = &p->sample;
	size_t start;

	if (!p->nr_frames && s->nr_frames && !s->header &&
	    header_parse(line).nr_fields) {
		complain("%s begins inside a sample, which is left out",
			 p->name);
		drop_sample(p);
	}
	/* It may be a count, or a frame, and the stack would be wrong without it. */
	if (s->nr_frames && !p->has_own_frame && !is_from_perf(&p->header) &&
	    !p->nr_blanks && isblank((u8)*line) &&
	    !header_parse(line).nr_fields && !header_own_frame(line, &start))
		s->stray_line = p->line_number;
	finish_sample(p);
	s->header = xstrdup(line);
	p->header = header_parse(s->header);
}

/* Some editors and terminals put a blank line after every line. */
static bool after_gap(const struct parser *p)
{
	return p->nr_blanks > !p->single_spaced;
}

static void take_frame(struct parser *p, const struct frame *frame)
{
	if ((after_gap(p) && !in_map(p)) || p->has_own_frame)
		finish_sample(p);
	add_frame(p, frame);
}

/* Takes ", " between the parts of a map's key, and "]: COUNT" after them. */
static bool take_map_line(struct parser *p, const char *text)
{
	const char *close = strrchr(text, ']');

	if (*text != ']' && (*text != ',' || !in_map(p)))
		return false;
	p->new_stack = true;
	if (close && close[1] == ':') {
		if (sscanf(close, "]: %llu", &p->sample.weight) != 1)
			die("%s:%zu: this map holds no counts; use count() or sum() in bpftrace",
			    p->name, p->line_number);
		p->sample.footer = xstrdup(text);
		/* What else is in the key, such as the task's name */
		text += strspn(text, ", ");
		if (close > text)
			p->sample.comm = intern(text, close - text);
		finish_sample(p);
	}
	return true;
}

/* bcc's memleak prints "N bytes in N allocations from stack", and then frames. */
static bool take_leak_line(struct parser *p, const char *line)
{
	struct sample *s = &p->sample;
	struct frame frame = {};
	int used = 0;
	u64 bytes;

	if (s->in_bytes && starts_with(line, "\t\t")) {
		frame = *(frame_parse(line) ?: &frame);
		/* It has brackets around all objects. The kernel's stacks begin in itself. */
		if (frame.object && *frame.object == '[' &&
		    !starts_with(
			    (s->nr_frames ? s->frames->object : frame.object) ?:
				    "",
			    "[kernel"))
			frame.object = intern(frame.object + 1,
					      strlen(frame.object) - 2);
		add_frame(p, &frame);
		return true;
	}
	if (line[strlen(line) - 1] != 'k' ||
	    sscanf(line, "%llu bytes in %*u allocations from stack%n", &bytes,
		   &used) != 1 ||
	    !used)
		return false;
	finish_sample(p);
	s->header = xstrdup(line + strspn(line, BLANKS));
	s->weight = bytes;
	s->in_bytes = true;
	return true;
}

/* A line of "perf buildid-list" */
static bool take_build_id(struct parser *p, const char *line)
{
	size_t digits = strspn(line, HEX);
	const char *path = line + digits + strspn(line + digits, " ");
	struct build_id id;

	if (digits < MIN_BUILD_ID_DIGITS || path == line + digits ||
	    (*path != '/' && *path != '[') || starts_with(path, "[unknown]"))
		return false;
	build_id_parse(&id, line);
	p->reader->build_id(path, &id);
	return true;
}

/* Takes a line that is no part of a sample. */
static bool take_side_line(struct parser *p, const char *line)
{
	const char *record = strstr(line, "PERF_RECORD_");

	if (*line == '#' && (line[1] == ' ' || !header_parse(line).has_time)) {
		finish_sample(p);
		p->reader->comment(line);
	} else if (record && (record == line || record[-1] == ' ')) {
		finish_sample(p);
		p->reader->record(record);
	} else {
		/* -F +srccode begins its lines with a bar. */
		return *line == '|' || take_build_id(p, line);
	}
	return true;
}

/* Text such as "12 things", or a count after frames, only looks like a frame. */
static bool is_plausible(const struct parser *p, const char *line,
			 const struct frame *frame)
{
	const struct sample *s = &p->sample;
	const char *text = line + strspn(line, BLANKS);
	size_t width = text - line + strspn(text, HEX);

	if (frame->object || frame->has_offset || starts_with(text, "0x") ||
	    width >= ADDRESS_WIDTH || is_from_perf(&p->header))
		return true;
	return !frame->symbol &&
	       (!s->nr_frames || s->frames[s->nr_frames - 1].has_address ||
		strspn(text, DIGITS) < strlen(text));
}

/* Once the tabs are gone, only its form tells a frame from "cc1" or a warning. */
static bool is_untabbed_frame(const struct parser *p, const char *line)
{
	const char *text = line + strspn(line, BLANKS);
	const struct frame *frame;
	size_t start;

	if (in_map(p))
		return text > line && frame_parse(line);
	/* The kernel's log has frames within lines that say more. */
	if (p->tabbed || header_parse(line).has_time || *line == '[' ||
	    strstr(line, " kernel: "))
		return false;
	frame = frame_parse(line);
	if (!frame || !is_plausible(p, line, frame))
		return false;
	if (header_own_frame(line, &start))
		return line + start == text && p->sample.header &&
		       !p->has_own_frame && !after_gap(p) &&
		       !header_own_frame(p->sample.header, &start);
	if (frame->has_offset || frame->object || starts_with(text, "0x"))
		return true;
	return line[strlen(line) - 1] != ' ' && !header_parse(line).tid &&
	       (text > line || strspn(text, HEX) >= 4);
}

/* Whether @line is a frame's source line, or the fields after a callchain. */
static bool is_below_frame(const struct parser *p, const char *line)
{
	const struct sample *s = &p->sample;
	size_t start;

	if (*line != ' ' || after_gap(p) || header_parse(line).nr_fields)
		return false;
	/* perf indents a source line by two, and what else it adds by one. */
	if (!p->header.nr_fields && starts_with(line, "   "))
		return false;
	return (s->nr_frames && !p->has_own_frame) ||
	       (s->header && !header_own_frame(line, &start));
}

static void parse_line(struct parser *p, const char *line)
{
	const struct frame *frame = *line == '\t' ? frame_parse(line) : NULL;
	const char *text = line + strspn(line, BLANKS);
	struct sample *s = &p->sample;

	if (take_leak_line(p, line))
		return;
	if (frame && is_plausible(p, line, frame)) {
		p->tabbed = true;
		take_frame(p, frame);
	} else if (take_side_line(p, line) || take_map_line(p, text)) {
		return;
	} else if (is_untabbed_frame(p, line)) {
		take_frame(p, frame_parse(line));
	} else if (!is_below_frame(p, line)) {
		start_sample(p, line);
	} else {
		if (!s->nr_frames)
			take_own_frame(p);
		if (s->nr_frames && starts_with(line, "  "))
			frame_add_source_line(&s->frames[s->nr_frames - 1],
					      text);
	}
}

/* Whether a last line that has no newline still looks like the lines before. */
static bool looks_whole(const struct parser *p, const char *line)
{
	const struct sample *s = &p->sample;
	const struct frame *frame = frame_parse(line), *before;
	size_t length = strlen(line);

	if (in_map(p) || (!p->nr_frames && !s->nr_frames))
		return true;
	if (!s->nr_frames || p->has_own_frame)
		return line[length - 1] == ')';
	before = &s->frames[s->nr_frames - 1];
	if (!frame)
		return before->line && *line == ' ';
	if (before->object || before->inlined)
		return line[length - 1] == ')';
	return !before->symbol || frame->symbol;
}

static void cut_short(struct parser *p)
{
	complain("%s is cut short at line %zu; its last sample is left out",
		 p->name, p->line_number);
}

static void take_last_line(struct parser *p, const char *line)
{
	const struct sample *s = &p->sample;
	size_t start;

	if (!(after_gap(p) && p->callchains && s->header) &&
	    looks_whole(p, line)) {
		parse_line(p, line);
		return;
	}
	/* Does the line belong to the sample before it, or begin another? */
	if (after_gap(p) ||
	    (*line != '\t' && s->header && header_own_frame(s->header, &start)))
		finish_sample(p);
	drop_sample(p);
	cut_short(p);
}

static void finish_input(struct parser *p)
{
	const struct sample *s = &p->sample;
	size_t start;

	if (in_map(p) ||
	    (p->callchains &&
	     ((p->header.tid && p->header.comm_length) || p->header.has_time) &&
	     !s->nr_frames && !p->nr_blanks &&
	     !header_own_frame(s->header, &start))) {
		drop_sample(p);
		cut_short(p);
	} else if (p->ends_in_blank && s->header && s->nr_frames &&
		   !p->has_own_frame && !after_gap(p)) {
		complain(
			"%s ends with no blank line, so its last stack may be cut short",
			p->name);
	}
	finish_sample(p);
}

static void check_text(const struct parser *p, const char *line, size_t length)
{
	if (p->line_number == 1 && starts_with(line, "PERFILE"))
		die("%s is perf's own data; run 'perf script -i FILE | dwunwind symbolize'",
		    p->name);
	if (p->line_number == 1 && starts_with(line, ELFMAG))
		die("%s is an ELF file; name it with --file", p->name);
	if (p->line_number == 1 && is_compressed((const u8 *)line, length))
		die("%s is compressed; unpack it into a pipe", p->name);
	if (p->line_number == 1 && line[length - 1] != '\n' &&
	    memchr(line, '\r', length - 1))
		die("%s ends its lines in carriage returns; pipe it through tr '\\r' '\\n'",
		    p->name);
	if (memchr(line, '\0', length))
		die("%s is not ASCII or UTF-8 text; give the output of 'perf script' as it is",
		    p->name);
}

static void take_line(struct parser *p, char *line, size_t length)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	bool ended = line[length - 1] == '\n';

	while (length && strchr("\n\r\x1a", line[length - 1]))
		line[--length] = '\0';
	if (starts_with(line, byte_order_mark))
		line += strlen(byte_order_mark);

	if (!line[strspn(line, BLANKS)]) {
		/* A frame that is cut in its padding is no blank line. */
		p->nr_blanks += ended;
		p->follows_text = false;
		return;
	}
	p->single_spaced |= p->follows_text;
	if (ended)
		parse_line(p, line);
	else
		take_last_line(p, line);
	p->nr_blanks = 0;
	p->follows_text = true;
}

bool script_read(FILE *in, const char *name, const struct script_reader *reader)
{
	struct parser parser = { reader, name, .sample.weight = 1 };
	char *line = NULL, *copy = NULL;
	size_t size, room = 0;
	bool is_log = false;
	ssize_t length;

	while ((length = getline(&line, &size, in)) > 0) {
		if (!parser.line_number++ && reader->log)
			is_log = log_begins_with(line);
		if (is_log || (reader->log && log_has_frame(line))) {
			finish_sample(&parser);
			reader->log(line, length);
			parser.nr_frames++;
			continue;
		}
		check_text(&parser, line, length);
		if (room < size)
			copy = must(realloc(copy, room = size));
		take_line(&parser, memcpy(copy, line, length + 1), length);
		keep_text(&parser, line, length);
	}
	if (!feof(in))
		die("%s: %m", name);
	finish_input(&parser);
	free(parser.sample.frames);
	free(parser.text);
	free(copy);
	free(line);
	return parser.nr_frames;
}
