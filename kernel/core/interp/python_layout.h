/* SPDX-License-Identifier: GPL-2.0 */
/* Where each version of CPython keeps what we read, on 64-bit machines. */
#ifndef DWU_PYTHON_LAYOUT_H
#define DWU_PYTHON_LAYOUT_H

#include "core/interp/interp.h"

/* What tells which call of the evaluator a frame belongs to. */
enum dwu_python_link {
	DWU_PY_BY_CODE, /* one call for each frame, known by its PC */
	DWU_PY_BY_COUNT, /* one call for each frame, with a CFrame on its stack */
	DWU_PY_BY_CFRAME, /* each CFrame points to the innermost frame of its run */
	DWU_PY_BY_ENTRY, /* each run ends with an entry frame on the C stack */
};

/* The format of the table that gives an instruction's line. */
enum dwu_python_lines {
	DWU_PY_LNOTAB,
	DWU_PY_LINETABLE,
	DWU_PY_LOCATIONS,
};

/* Indexes of the offsets that an interpreter of 3.13 or later states itself. */
enum {
	DWU_PY_INTERPRETERS,
	DWU_PY_NEXT_INTERPRETER,
	DWU_PY_THREADS,
	DWU_PY_NR_LISTS
};

/**
 * struct dwu_python_layout - one version; all from @lists on are byte offsets
 * @version: as 0xMMmm
 * @runtime_size: roughly that of _PyRuntime, if nothing better tells the version
 * @link: see &enum dwu_python_link
 * @lines: see &enum dwu_python_lines
 * @lists: the links from _PyRuntime to the threads, if the file does not say
 * @thread: in PyThreadState
 * @thread.id: what pthread_self() gave
 * @thread.frame: the innermost frame, if it is here
 * @thread.cframe: the innermost CFrame
 * @cframe: in a CFrame
 * @cframe.previous: the next one outwards
 * @cframe.frame: its innermost frame
 * @frame: in a frame
 * @frame.previous: its caller
 * @frame.code: its code object
 * @frame.position: its instruction, as an index or else a pointer
 * @frame.owner: from 3.11, what holds its memory
 * @frame.depth: in 3.10, that of its value stack; negative while it runs
 * @code: in a code object
 * @code.name: the qualified name, which before 3.11 is only the plain one
 * @code.path: the file's name
 * @code.first_line: where its definition starts
 * @code.lines: the table of lines
 * @code.prelude: from 3.11, how many instructions only set its frame up
 * @code.instructions: from 3.11, where they start
 * @ascii: the characters of an ASCII string
 * @unicode: those of any other
 */
struct dwu_python_layout {
	u32 version;
	u32 runtime_size;
	u8 link;
	u8 lines;
	u8 lists[DWU_PY_NR_LISTS];
	struct {
		u8 id, frame, cframe;
	} thread;
	struct {
		u8 previous, frame;
	} cframe;
	struct {
		u8 previous, code, position, owner, depth;
	} frame;
	struct {
		u8 name, path, first_line, lines, prelude, instructions;
	} code;
	u8 ascii;
	u8 unicode;
};

/* These are the same in every version. */
#define DWU_PY_NEWER_THREAD 0
#define DWU_PY_NEXT_THREAD 8
#define DWU_PY_SIZE 16 /* of a str or bytes object */
#define DWU_PY_STRING_STATE 32
#define DWU_PY_BYTES 32
#define DWU_PY_INSTRUCTION_BYTES 2

/* A frame's owner. From ENTRY on, it only marks a call of the evaluator. */
#define DWU_PY_OWNER_GENERATOR 1
#define DWU_PY_OWNER_ENTRY 3

/* In a string's state. The width is 1, 2 or 4 bytes. */
#define DWU_PY_WIDTH_SHIFT 2
#define DWU_PY_WIDTH_MASK 7
#define DWU_PY_COMPACT 0x20
#define DWU_PY_ASCII 0x40

const struct dwu_python_layout *dwu_python_layout(u32 version);
bool dwu_python_recognise(struct dwu_image *image, struct dwu_interp *interp);

#endif /* DWU_PYTHON_LAYOUT_H */
