// SPDX-License-Identifier: GPL-2.0
/*
 * A linker that discards a function leaves its .debug_frame record behind: at
 * the top of the address space, or as if the function's section were at 0.
 */
#include "binary.h"

#define FIRST_PAGE_END 4096

static bool is_discarded(struct binary *b, const struct dwu_fde *fde)
{
	const struct symbol *function;

	if (fde->start >= GENMASK_ULL(8 * b->file.abi->word_size - 1, 1))
		return true;
	if (b->kind != BINARY_PROGRAM || !b->nr_code)
		return !fde->start;
	if (b->code[0].addr >= FIRST_PAGE_END)
		return fde->start < b->code[0].addr;

	/* Real code is in the same place, so only the symbols can tell. */
	function = functions_find(binary_functions(b), fde->start);
	if (function && function->size)
		return function->addr != fde->start ||
		       function->size != fde->size;
	return !binary_code_at(b, fde->start) ||
	       !binary_code_at(b, fde->start + fde->size - 1);
}

/* Gives each such record a size of 0, for which all readers pass it over. */
void binary_empty_discarded(struct binary *b, struct cfi *cfi)
{
	const struct dwu_section section = cfi->section;
	unsigned int word = section.abi->word_size;
	struct contents *contents = &cfi->contents;
	struct dwu_reader reader;
	enum dwu_error error;
	struct dwu_fde fde;

	dwu_reader_init(&reader, &section);
	while (dwu_reader_next(&reader, &fde, &error)) {
		/* With no augmentation, the size is just before the program. */
		bool plain = error ? error == DWU_ERR_LOCATION :
				     !fde.cie->has_aug_data &&
					     fde.cie->addr_size == word;

		if (!plain || !is_discarded(b, &fde))
			continue;
		contents->copy = contents->copy ?:
						  memcpy(xcalloc(1, section.size),
							 section.data, section.size);
		cfi->section.data = contents->data = contents->copy;
		memset(contents->copy + (fde.program.pos - section.data) - word,
		       0, word);
	}
}
