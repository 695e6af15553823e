// SPDX-License-Identifier: GPL-2.0
#include "readable.h"

#if __has_include("libiberty/demangle.h")
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* where Fedora and RHEL keep it */
#endif

#define RUST_HASH_LENGTH strlen("::h0123456789abcdef")

static char *demangle(const char *symbol, int options)
{
	char *bare = must(strndup(symbol, strcspn(symbol, "@")));
	/* Rust's older names are valid C++ too. */
	char *name = rust_demangle(bare, options) ?:
			     cplus_demangle_v3(bare, options);

	if (!name)
		return bare;
	free(bare);
	return name;
}

char *readable_name(const char *symbol)
{
	return demangle(symbol, 0);
}

bool symbol_is_named(const char *symbol, const char *printed)
{
	char *name;
	bool same;

	if (!strcmp(symbol, printed))
		return true;
	name = readable_name(symbol);
	same = !strcmp(name, printed);
	free(name);
	return same;
}

static void add_name(struct image *image, const struct symbol *symbol,
		     const char *name)
{
	struct namesake *first = dict_get(&image->by_name, name,
					  strcspn(name, "@"), sizeof(*first));

	if (first->symbol == symbol)
		return;
	if (first->symbol)
		first->next = memcpy(xcalloc(1, sizeof(*first)), first,
				     sizeof(*first));
	first->symbol = symbol;
}

static void add_demangled_names(struct image *image, int options)
{
	for (size_t i = 0; i < image->functions.total; i++) {
		const struct symbol *symbol = &image->functions.items[i];
		char *name;

		if (!starts_with(symbol->name, "_Z") &&
		    !starts_with(symbol->name, "_R"))
			continue;
		name = demangle(symbol->name, options);
		add_name(image, symbol, name);
		free(name);
	}
}

const struct namesake *image_symbols_named(struct image *image,
					   const char *printed)
{
	/* Each way of printing is indexed when a name is in none so far. */
	static const int styles[] = { 0, DMGL_PARAMS | DMGL_ANSI };
	size_t length = strcspn(printed, "@");
	const struct namesake *found;

	if (!strcmp(printed + length, "@plt"))
		return NULL;
	/* Some versions of perf leave a Rust name its hash. */
	if (length > RUST_HASH_LENGTH &&
	    starts_with(printed + length - RUST_HASH_LENGTH, "::h") &&
	    strspn(printed + length - 16, "0123456789abcdef") == 16)
		length -= RUST_HASH_LENGTH;

	if (!image->by_name.count)
		for (size_t i = 0; i < image->functions.total; i++)
			add_name(image, &image->functions.items[i],
				 image->functions.items[i].name);
	while (!(found = dict_find(&image->by_name, printed, length)) &&
	       image->nr_styles < ARRAY_SIZE(styles))
		add_demangled_names(image, styles[image->nr_styles++]);
	return found;
}
