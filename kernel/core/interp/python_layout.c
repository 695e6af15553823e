// SPDX-License-Identifier: GPL-2.0
#include "core/interp/python_layout.h"

#include "core/interp/symbols.h"

/* The tests hold each offset against that version's own headers. */
static const struct dwu_python_layout layouts[] = {
	{
		.version = 0x309,
		.link = DWU_PY_BY_CODE,
		.lines = DWU_PY_LNOTAB,
		.lists = { 32, 0, 8 },
		.thread = { .id = 176, .frame = 24 },
		.frame = { 24, 32, 104 },
		.code = { 112, 104, 40, 120 },
		.ascii = 48,
		.unicode = 72,
	},
	{
		.version = 0x30a,
		.runtime_size = 672,
		.link = DWU_PY_BY_COUNT,
		.lines = DWU_PY_LINETABLE,
		.lists = { 32, 0, 8 },
		.thread = { .id = 176, .frame = 24, .cframe = 48 },
		.cframe = { .previous = 8 },
		.frame = { 24, 32, 96, .depth = 80 },
		.code = { 112, 104, 40, 120 },
		.ascii = 48,
		.unicode = 72,
	},
	{
		.version = 0x30b,
		.runtime_size = 166688,
		.link = DWU_PY_BY_CFRAME,
		.lines = DWU_PY_LOCATIONS,
		.lists = { 40, 0, 16 },
		.thread = { .id = 152, .cframe = 56 },
		.cframe = { .previous = 16, .frame = 8 },
		.frame = { 48, 32, 56, .owner = 69 },
		.code = { 128, 112, 72, 136, 168, 184 },
		.ascii = 48,
		.unicode = 72,
	},
	{
		.version = 0x30c,
		.runtime_size = 459280,
		.link = DWU_PY_BY_CFRAME,
		.lines = DWU_PY_LOCATIONS,
		.lists = { 40, 0, 72 },
		.thread = { .id = 136, .cframe = 56 },
		.cframe = { .previous = 8, .frame = 0 },
		.frame = { 8, 0, 56, .owner = 70 },
		.code = { 128, 112, 68, 136, 176, 192 },
		.ascii = 40,
		.unicode = 56,
	},
	{
		.version = 0x30d,
		.link = DWU_PY_BY_ENTRY,
		.lines = DWU_PY_LOCATIONS,
		.thread = { .id = 152, .frame = 72 },
		.frame = { 8, 0, 56, .owner = 70 },
		.code = { 128, 112, 68, 136, 184, 200 },
		.ascii = 40,
		.unicode = 56,
	},
	{
		.version = 0x30e,
		.link = DWU_PY_BY_ENTRY,
		.lines = DWU_PY_LOCATIONS,
		.thread = { .id = 152, .frame = 72 },
		.frame = { 8, 0, 56, .owner = 74 },
		.code = { 128, 112, 68, 136, 192, 208 },
		.ascii = 40,
		.unicode = 56,
	},
};

/* How _PyRuntime begins from 3.13. */
struct debug_offsets {
	char cookie[8];
	u64 version;
	u64 free_threaded;
	u64 runtime_size, finalizing, interpreters;
	u64 interpreter_size, id, next_interpreter, threads;
};

#define RELEASE_CANDIDATE 0xc0
#define RELEASE_LEVEL 0xf0
#define FINAL_RELEASE 0xf0

/* Returns PY_VERSION_HEX for a file that does not state it, or 0. */
static u32 infer_version(struct dwu_image *image, bool exports, u64 size)
{
	struct dwu_part unused;

	if (exports && dwu_find_symbol(image, "Py_NewRef", &unused))
		return 0x30a << 16 | FINAL_RELEASE;
	if (exports && dwu_find_symbol(image, "PyCMethod_New", &unused))
		return 0x309 << 16 | FINAL_RELEASE;
	/* The size of _PyRuntime changes a little in each build, and much in each version. */
	for (unsigned int i = 0; !exports && i < ARRAY_SIZE(layouts); i++) {
		u64 usual = layouts[i].runtime_size;

		if (size > usual - usual / 8 && size < usual + usual / 8)
			return layouts[i].version << 16 | FINAL_RELEASE;
	}
	return 0;
}

/* Takes 0xMMmm. Returns NULL for a version that we do not know. */
const struct dwu_python_layout *dwu_python_layout(u32 version)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].version == version)
			return &layouts[i];
	return NULL;
}

/* A program that embeds the interpreter may export none of its symbols. */
bool dwu_python_recognise(struct dwu_image *image, struct dwu_interp *interp)
{
	struct dwu_part runtime = {}, symbol;
	const struct dwu_python_layout *layout;
	bool exports, states_offsets;
	struct debug_offsets debug;
	u32 version = 0;

	exports = dwu_find_symbol(image, "PyEval_EvalFrameEx", &symbol) &&
		  dwu_find_symbol(image, "Py_Initialize", &symbol);
	if (!(exports && dwu_find_symbol(image, "_PyRuntime", &runtime)) &&
	    !dwu_image_section(image, ".PyRuntime", &runtime))
		return exports;

	states_offsets =
		dwu_image_read(image, runtime.addr, &debug, sizeof(debug)) &&
		!memcmp(debug.cookie, "xdebugpy", sizeof(debug.cookie));
	if (states_offsets)
		version = debug.version;
	else if (dwu_find_symbol(image, "Py_Version", &symbol))
		dwu_image_read(image, symbol.addr, &version, sizeof(version));
	else
		version = infer_version(image, exports, runtime.size);
	interp->version = version >> 16;
	interp->state = runtime.addr;

	layout = dwu_python_layout(interp->version);
	/* Structures change until the first release candidate. */
	if (!layout || (version & RELEASE_LEVEL) < RELEASE_CANDIDATE ||
	    states_offsets != (layout->link == DWU_PY_BY_ENTRY))
		return true;
	/* Without the GIL, or with Py_TRACE_REFS, every object has a longer header. */
	if (states_offsets ?
		    debug.free_threaded :
		    dwu_find_symbol(image, "_Py_ForgetReference", &symbol))
		return true;
	if (layout->link == DWU_PY_BY_CODE) {
		if (!dwu_find_symbol(image, "_PyEval_EvalFrameDefault",
				     &interp->evaluator[0]))
			return true;
		dwu_find_cold_part(image, interp->evaluator[0].addr,
				   &interp->evaluator[1]);
	}

	for (unsigned int i = 0; i < DWU_PY_NR_LISTS; i++)
		interp->offsets[i] = layout->lists[i];
	if (states_offsets) {
		interp->offsets[DWU_PY_INTERPRETERS] = debug.interpreters;
		interp->offsets[DWU_PY_NEXT_INTERPRETER] =
			debug.next_interpreter;
		interp->offsets[DWU_PY_THREADS] = debug.threads;
	}
	interp->layout = layout;
	return true;
}
