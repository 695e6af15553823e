// SPDX-License-Identifier: GPL-2.0
/*
 * perf script quotes nothing, and -F can leave out any of these fields:
 *
 *	COMM PID/TID [CPU] MISC DATE CLOCK TIME: PERIOD EVENT: ANYTHING
 *
 * A COMM can have spaces, digits and colons. So each end that it could have is
 * tried, and the one after which most fields fall into place wins.
 */
#include "header.h"

#include <ctype.h>

#include "frames.h"

/* The kernel keeps 15 bytes. We write a byte that is not text as four. */
#define MAX_COMM 60
/* perf pads these fields to at least so many columns. */
#define ID_WIDTH 5
#define CPU_WIDTH 3
#define MISC_WIDTH 5
#define PERIOD_WIDTH 10
#define TIME_DECIMALS 6

/* @padding counts the blanks before it, less the one between two fields. */
struct word {
	const char *text;
	size_t length;
	size_t padding;
};

static struct word word_at(const char *at, const char *line)
{
	struct word word = { at };

	while (*word.text == ' ' || *word.text == '\t')
		word.text++;
	while ((u8)word.text[word.length] > ' ')
		word.length++;
	/* Only a task's name has control characters. */
	if (word.text[word.length] != ' ')
		word.length = strcspn(word.text, BLANKS);
	word.padding = word.text - at - (word.text > at && at > line);
	return word;
}

static struct word next_word(struct word word)
{
	return word_at(word.text + word.length, word.text);
}

static size_t count_digits(const char *text)
{
	size_t count = 0;

	while (text[count] >= '0' && text[count] <= '9')
		count++;
	return count;
}

static bool is_number(struct word word)
{
	return word.length && count_digits(word.text) == word.length;
}

/* In @shape, '9' is one or more digits. */
static bool has_shape(struct word word, const char *shape)
{
	const char *at = word.text;

	for (; *shape; shape++) {
		size_t length = *shape == '9' ? count_digits(at) :
						*at == *shape;

		if (!length)
			return false;
		at += length;
	}
	return at == word.text + word.length;
}

static bool is_time(struct word word)
{
	return has_shape(word, "9.9:") &&
	       count_digits(strchr(word.text, '.') + 1) >= TIME_DECIMALS;
}

static bool is_cpu(struct word word)
{
	return word.length >= strlen("[000]") && has_shape(word, "[9]");
}

static bool is_misc(struct word word)
{
	return word.length && strspn(word.text, "KUHGg") == word.length &&
	       word.length + strspn(word.text + word.length, " ") > MISC_WIDTH;
}

/* Text follows only a tracepoint, which is SYSTEM:NAME, or comes padded. */
static bool is_event(struct word word, const struct header *header)
{
	struct word next = next_word(word);

	return word.length > 1 && word.text[word.length - 1] == ':' &&
	       (header->nr_fields || !next.length || next.padding ||
		memchr(word.text, ':', word.length - 1));
}

/*
 * A number that perf has not padded is the end of a name, such as "worker 12",
 * unless the text has lost its padding or was not written by perf.
 */
static bool is_id(struct word word, bool follows_name)
{
	size_t width = word.padding + word.length;
	struct word next = next_word(word);

	if (has_shape(word, "9/9") || has_shape(word, "-9/-9") ||
	    has_shape(word, "9/-9") || has_shape(word, "-9"))
		return true;
	if (!is_number(word) || width >= PERIOD_WIDTH)
		return false;
	return width >= ID_WIDTH ||
	       (follows_name &&
		is_time(is_cpu(next) ? next_word(next) : next) &&
		(word.length > 2 || !strstr(word.text, "  ")));
}

static void take_ids(struct header *header, struct word word)
{
	char *end;

	header->tid = max(strtol(word.text, &end, 10), 0L);
	if (*end == '/') {
		header->pid = header->tid;
		header->tid = max(strtol(end + 1, NULL, 10), 0L);
	}
}

static struct word take_field(struct header *header, struct word word)
{
	header->nr_fields++;
	return next_word(word);
}

/* Reads the fields from @word on. */
static struct header parse_fields(struct word word, bool follows_name)
{
	struct header h = {};

	if (is_id(word, follows_name)) {
		take_ids(&h, word);
		word = take_field(&h, word);
	}
	/* --Latency leaves the brackets out. */
	if (is_cpu(word) || (h.nr_fields && is_number(word) &&
			     word.padding + word.length == CPU_WIDTH))
		word = take_field(&h, word);
	if (is_misc(word))
		word = take_field(&h, word);
	if (has_shape(word, "9-9-9") && has_shape(next_word(word), "9:9:9.9")) {
		h.has_time = true;
		word = take_field(&h, next_word(word));
	}
	if (is_time(word)) {
		h.has_time = true;
		word = take_field(&h, word);
	}
	if (is_number(word) &&
	    (h.nr_fields || word.padding + word.length == PERIOD_WIDTH))
		word = take_field(&h, word);
	if (is_event(word, &h)) {
		h.event = word.text;
		h.event_length = word.length - 1;
		h.nr_fields++;
	}
	return h;
}

/* No name has a time or a tracepoint in it, and what follows one is anything. */
static bool is_certain(const struct header *h)
{
	return h->has_time ||
	       (h->event && memchr(h->event, ':', h->event_length));
}

struct header header_parse(const char *line)
{
	struct word word = word_at(line, line);
	const char *comm = word.text, *end = comm;
	struct header best = {};

	for (; end - comm <= MAX_COMM; word = next_word(word)) {
		struct header h = parse_fields(word, end > comm);

		h.comm_length = end - comm;
		/* With no fields, the name ends where padded text begins. */
		if (h.nr_fields > best.nr_fields || !best.nr_fields)
			best = h;
		if (!word.length || is_certain(&h) ||
		    (end > comm && word.padding && !best.nr_fields))
			break;
		end = word.text + word.length;
	}
	best.comm = comm;
	return best;
}

/* Finds the end of the last "(/path)" or "([name])". */
static const char *object_end(const char *line)
{
	const char *found = NULL, *close;

	for (const char *at = line; (at = strstr(at, " (")); at++)
		if (at[2] == '/' || at[2] == '[')
			found = at;
	close = found ? strrchr(found, ')') : NULL;
	return close ? close + 1 : line + strlen(line);
}

size_t header_own_frame(const char *line, size_t *start)
{
	const char *end = object_end(line), *found = NULL;

	/* Earlier fields, such as addr, can be padded numbers too. None with 0s. */
	for (struct word word = word_at(line, line);
	     word.length && word.text < end; word = next_word(word))
		if (word.padding + word.length >= ADDRESS_WIDTH &&
		    word.text > line && strspn(word.text, HEX) == word.length &&
		    (*word.text != '0' || word.length == 1) &&
		    (word.text - word.padding > line ||
		     word.padding + word.length == ADDRESS_WIDTH + 1))
			found = word.text;
	*start = found ? found - line : 0;
	return found ? end - found : 0;
}
