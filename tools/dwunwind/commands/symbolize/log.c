// SPDX-License-Identifier: GPL-2.0
/*
 * A frame's line holds all that is needed to name it:
 *
 *	... dwunwind: [TID] #N at|from PATH+0xOFFSET (build ID HEX)
 */
#include "log.h"

#include <regex.h>

#include "names/names.h"
#include "object.h"

#define MARKER "dwunwind: ["
#define FRAME                                              \
	"dwunwind: \\[[0-9]+\\] #[0-9]+ (at|from) (.*)"    \
	"\\+0x([0-9a-f]{1,16}) \\(build ID ([0-9a-f]+)\\)" \
	"(\x1b\\[[0-9;]*m)*[ \r\n]*$"
#define FIRST_LINE                                                                         \
	"^(\xef\xbb\xbf)?(<[0-9]+>)?\\[( *[0-9]+\\.[0-9]{6}|[A-Z][a-z]{2} .* [0-9]{4})\\]" \
	"| kernel: |^-- (Boot|Journal|Logs|No entries)|dwunwind: \\["

enum {
	WHOLE,
	HOW,
	PATH,
	OFFSET,
	ID,
	NR_PARTS
};

static bool matches(regex_t *regex, const char *pattern, const char *line,
		    regmatch_t *parts)
{
	if (!regex->re_nsub && regcomp(regex, pattern, REG_EXTENDED))
		must(NULL);
	return !regexec(regex, line, parts ? NR_PARTS : 0, parts, 0);
}

bool log_begins_with(const char *line)
{
	static regex_t regex;

	return matches(&regex, FIRST_LINE, line, NULL);
}

/* The kernel's lines are short, and a search of a long one could take long. */
static bool parse(const char *line, regmatch_t *parts)
{
	static regex_t regex;

	return strstr(line, MARKER) && strlen(line) < 4096 &&
	       matches(&regex, FRAME, line, parts);
}

bool log_has_frame(const char *line)
{
	return parse(line, NULL);
}

/* The path is only one place to look; the build ID decides. */
static struct object *object_of(const char *line, const regmatch_t *parts)
{
	char *path = must(strndup(line + parts[PATH].rm_so,
				  parts[PATH].rm_eo - parts[PATH].rm_so));
	struct object *name;
	struct build_id id;

	unescape_octal(path);
	build_id_parse(&id, line + parts[ID].rm_so);
	name = object_get(path);
	free(path);
	return id.size ? object_get_build(name, &id) : NULL;
}

/* A logged offset counts from there. */
static u64 first_segment(const struct image *image)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(image->file.elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			return segment.p_vaddr;
	return 0;
}

static void print_source(const struct source_line *source, const u64 *offset)
{
	put_text(stdout, source->function ?: "?");
	if (offset && source->function)
		printf("+0x%llx", *offset);
	if (source->file) {
		fputs(" at ", stdout);
		put_text(stdout, source->file);
		printf(":%d", source->line);
	}
}

/* Returns false if nothing is known of the frame. */
static bool print_named(const char *line, const regmatch_t *parts)
{
	struct object *object = object_of(line, parts);
	struct image *image = object ? object_image(object) : NULL;
	int end = parts[ID].rm_eo + strlen(")");
	const struct source_line *source, *last;
	struct name name;

	if (!image)
		return false;
	name = name_in_image(image,
			     first_segment(image) +
				     strtoull(line + parts[OFFSET].rm_so, NULL,
					      16),
			     line[parts[HOW].rm_so] == 'a');
	source = name.source->lines;
	last = source + name.source->nr_lines - 1;
	if (!source_available(image))
		object_note(object, NOTE_NO_DWARF);
	if (!last->function && !last->file)
		return false;

	for (; source < last; source++) {
		printf("%.*sinlined: ", (int)parts[HOW].rm_so, line);
		print_source(source, NULL);
		fputs(line + end, stdout);
		if (!strchr(line + end, '\n'))
			putchar('\n');
	}
	printf("%.*s: ", end, line);
	print_source(last, &name.offset);
	fputs(line + end, stdout);
	return true;
}

void log_print(const char *line, size_t length)
{
	regmatch_t parts[NR_PARTS];

	if (strlen(line) != length || !parse(line, parts) ||
	    !print_named(line, parts))
		fwrite(line, 1, length, stdout);
	/* For dmesg --follow */
	if (strstr(line, MARKER))
		fflush(stdout);
}
