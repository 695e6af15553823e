/* SPDX-License-Identifier: GPL-2.0 */
/* Where a path leaves its function, its registers tell the rule at its start. */
#ifndef DWU_EXIT_H
#define DWU_EXIT_H

#include "core/code/path.h"

/* How likely a path is to have run into some other function. */
enum dwu_doubt {
	DWU_SURE,
	DWU_COLD, /* it took a far branch */
	DWU_PADDED, /* it passed a call that padding follows, or a far jump */
	DWU_GUESSED, /* it went on at the instruction after an indirect jump */
};

/* The caller's registers, where the path leaves the function. */
struct dwu_exit {
	union dwu_value ra;
	union dwu_value sp;
	bool is_known; /* it comes from &dwu_read_options.known_rule */
};

/* Is @value the word at some distance from @cfa? */
static inline bool dwu_is_slot(union dwu_value value, union dwu_value cfa,
			       s64 *bytes)
{
	*bytes = (s64)value.offset - cfa.offset;
	return value.form & DWU_VALUE_AT && dwu_same_base(value, cfa);
}

/* Returns how far @sp is above the SP of the path's calls, or -1. */
static inline s64 dwu_above_calls(const struct dwu_path *path,
				  union dwu_value sp)
{
	if (!path->has_called || !dwu_same_base(sp, path->call_sp))
		return -1;
	return max_t(s64, (s64)sp.offset - path->call_sp.offset, 0);
}

bool dwu_exit_to_rule(const struct dwu_code_reader *r,
		      const struct dwu_exit *exit, struct dwu_code_rule *rule);
bool dwu_exit_is_odd(const struct dwu_code_reader *r,
		     const struct dwu_exit *exit,
		     const struct dwu_code_rule *rule);

#endif /* DWU_EXIT_H */
