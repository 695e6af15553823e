// SPDX-License-Identifier: GPL-2.0
#include "core/interp/reading.h"

static __always_inline bool copy(struct dwu_pass *p,
				 const struct dwu_string *string, u64 *to)
{
	for (unsigned long done = 0, word; done < string->size; done += 8) {
		if (!dwu_word(p, string->addr + done, &word))
			return false;
		*to++ = word;
	}
	return true;
}

/* Copies all the words that hold a string, or a part, that a runtime has found. */
bool dwu_interp_copy(struct dwu_interp_walk *iw,
		     const struct dwu_string *string, u64 *to)
{
	return dwu_reading(iw, copy, string, to);
}
