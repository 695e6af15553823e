/* SPDX-License-Identifier: GPL-2.0 */
/* The reader's two ways to a rule. Each spends the budget of its search. */
#ifndef DWU_METHODS_H
#define DWU_METHODS_H

#include "core/code/path.h"
#include "core/code/rule.h"

bool dwu_read_ahead(struct dwu_paths *s, unsigned long pc, bool exact,
		    struct dwu_code_rule *rule);
bool dwu_read_from_entry(struct dwu_paths *s, unsigned long entry,
			 unsigned long pc, struct dwu_code_rule *rule);
bool dwu_read_prologue(struct dwu_paths *s, unsigned long pc, bool exact,
		       u32 *searched, struct dwu_code_rule *rule);

/* Turns a distance in bytes into words, if it is whole and fits a rule. */
static inline bool dwu_to_words(const struct dwu_abi *abi, s64 bytes,
				s16 *words)
{
	*words = bytes >> __builtin_ctz(abi->word_size);
	return *words * abi->word_size == bytes && *words != DWU_CODE_FP_LOST;
}

/* For &dwu_code_rule.saved, from an offset in bytes from the CFA. */
static inline s8 dwu_to_saved(const struct dwu_abi *abi,
			      const struct dwu_code_rule *rule, s64 bytes)
{
	s16 words;

	if (!dwu_to_words(abi,
			  bytes - dwu_code_saves_base(rule) * abi->word_size,
			  &words) ||
	    !words || words != (s8)words)
		return DWU_CODE_LOST;
	return words;
}

#endif /* DWU_METHODS_H */
