// SPDX-License-Identifier: GPL-2.0
#include "evaluator.h"

#include <fnmatch.h>

/* CPython's. A suffix such as ".cold" or ".lto_priv.0" does not count. */
static const char *const call_plumbing[] = {
	"PyEval_EvalCode*",	  "PyObject_Call*",
	"PyObject_Vectorcall*",	  "PyVectorcall_Call",
	"_PyEval_EvalCode*",	  "_PyEval_EvalFrame",
	"_PyEval_Vector",	  "_PyFunction_Vectorcall",
	"_PyObject_Call*",	  "_PyObject_FastCall*",
	"_PyObject_MakeTpCall",	  "_PyObject_Vectorcall*",
	"_PyVectorcall_Call",	  "_Py_*Call*_StackRef*",
	"PyCFunction_Call",	  "PyIter_Send",
	"call_function",	  "cfunction_call",
	"cfunction_vectorcall_*", "do_call_core",
	"function_code_fastcall", "gen_iternext",
	"gen_send_ex*",		  "method_vectorcall*",
	"object_vacall",	  "vectorcall_*",
};

static bool only_passes_calls_on(const struct profile *p, u32 location)
{
	u32 line = p->locations.at[location].line;
	char name[64];

	if (!line || profile_kind(p, location) != CODE_NATIVE)
		return false;
	while (p->lines.at[line].caller)
		line = p->lines.at[line].caller;
	if (sscanf(p->lines.at[line].function, "%63[^.]", name) != 1)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(call_plumbing); i++)
		if (!fnmatch(call_plumbing[i], name, 0))
			return true;
	return false;
}

void profile_hide_evaluators(struct profile *p)
{
	enum {
		NATIVE,
		INTERPRETED,
		BELOW_INTERPRETED
	};
	enum {
		UNKNOWN,
		KEEP,
		HIDE
	};
	u8 *places = xcalloc(p->nodes.index.end + 1, 1);
	u8 *verdicts = xcalloc(p->locations.index.end + 1, 1);

	set_for_each(id, &p->nodes) {
		struct profile_node *node = &p->nodes.at[id];
		u8 *verdict = &verdicts[node->location];

		if (profile_kind(p, node->location) == CODE_INTERPRETED) {
			places[id] = INTERPRETED;
		} else if (places[node->caller] != NATIVE) {
			places[id] = BELOW_INTERPRETED;
			if (*verdict == UNKNOWN)
				*verdict = only_passes_calls_on(
						   p, node->location) ?
						   HIDE :
						   KEEP;
			if (*verdict == HIDE ||
			    places[node->caller] == INTERPRETED)
				node->location = 0;
		}
	}
	free(places);
	free(verdicts);
}
