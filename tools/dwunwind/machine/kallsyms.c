// SPDX-License-Identifier: GPL-2.0
#include "kallsyms.h"

#include "dict.h"
#include "file/sort.h"
#include "file/symbols.h"

/* kallsyms has no sizes. Past this, an address is in no function. */
#define MAX_FUNCTION_SIZE 0x10000

static struct kallsym *symbols;
static size_t nr_symbols;

/* Of aliases, the last is found, so that is the one with fewest underscores. */
static int by_start(const void *left, const void *right)
{
	const struct kallsym *a = left, *b = right;

	return compare(a->start, b->start)				   ?:
		       compare(strspn(b->name, "_"), strspn(a->name, "_")) ?:
		       strcmp(b->name, a->name);
}

static void read_symbols(void)
{
	static bool done;
	char *line = NULL;
	size_t room;
	FILE *in;

	if (done)
		return;
	done = true;
	in = fopen("/proc/kallsyms", "re");
	while (in && getline(&line, &room, in) > 0) {
		char *rest = line;
		const char *start = strsep(&rest, " ");
		const char *type = strsep(&rest, " ");
		const char *name = strsep(&rest, "\t\n");

		if (name && strchr("tTwW", *type) &&
		    !starts_with(name, PADDING_PREFIX))
			*array_add(symbols, nr_symbols) = (struct kallsym){
				strtoull(start, NULL, 16), xstrdup(name),
				rest && *rest ?
					intern(rest, strcspn(rest, "\n")) :
					NULL
			};
	}
	free(line);
	if (in)
		fclose(in);
	sort_by_address(symbols, nr_symbols, sizeof(*symbols), by_start);
}

const struct kallsym *kallsyms_at(u64 address)
{
	const struct kallsym *symbol;
	size_t rank;

	read_symbols();
	rank = array_rank(symbols, nr_symbols, start, address);
	symbol = rank ? &symbols[rank - 1] : NULL;
	if (!symbol || !symbol->start ||
	    address - symbol->start > MAX_FUNCTION_SIZE)
		return NULL;
	return symbol;
}

const struct kallsym *kallsyms_named(const char *name)
{
	static struct dict by_name;
	const struct kallsym **entry;

	read_symbols();
	for (size_t i = by_name.count ? 0 : nr_symbols; i--;) {
		entry = dict_get(&by_name, symbols[i].name,
				 strlen(symbols[i].name), sizeof(*entry));
		*entry = &symbols[i];
	}
	entry = dict_find(&by_name, name, strlen(name));
	return entry ? *entry : NULL;
}
