// SPDX-License-Identifier: GPL-2.0
/*
 * offsets FILE
 *
 * Is built with one CPython's own headers, and holds against them all that the
 * reader takes for granted about that version's interpreter, which is in FILE.
 */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>

#include <internal/pycore_runtime.h>

#include <internal/pycore_interp.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include "core/interp/python.h"
#include "core/interp/recognise.h"

#define same(ours, theirs) check(#ours, ours, theirs)
#define at(ours, type, field) same(ours, offsetof(type, field))

static int nr_right, nr_wrong;

static void check(const char *what, long ours, long theirs)
{
	if (ours != theirs)
		printf("%s is %ld, and should be %ld\n", what, ours, theirs);
	++*(ours == theirs ? &nr_right : &nr_wrong);
}

static bool read_file(void *file, u64 offset, void *buffer, size_t size)
{
	return pread(fileno(file), buffer, size, offset) == size;
}

static void check_frames(const struct dwu_python_layout *l)
{
#if PY_MINOR_VERSION < 11
	at(l->thread.frame, PyThreadState, frame);
	at(l->frame.previous, PyFrameObject, f_back);
	at(l->frame.code, PyFrameObject, f_code);
	at(l->frame.position, PyFrameObject, f_lasti);
	at(l->code.name, PyCodeObject, co_name);
#else
	at(l->frame.previous, _PyInterpreterFrame, previous);
	at(l->frame.owner, _PyInterpreterFrame, owner);
	at(l->code.name, PyCodeObject, co_qualname);
	at(l->code.prelude, PyCodeObject, _co_firsttraceable);
	at(l->code.instructions, PyCodeObject, co_code_adaptive);
	same(DWU_PY_OWNER_GENERATOR, FRAME_OWNED_BY_GENERATOR);
	same(DWU_PY_OWNER_ENTRY, FRAME_OWNED_BY_FRAME_OBJECT + 1);
#endif
#if PY_MINOR_VERSION == 10
	at(l->frame.depth, PyFrameObject, f_stackdepth);
	at(l->thread.cframe, PyThreadState, cframe);
	at(l->cframe.previous, CFrame, previous);
#elif PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
	at(l->thread.cframe, PyThreadState, cframe);
	at(l->cframe.previous, _PyCFrame, previous);
	at(l->cframe.frame, _PyCFrame, current_frame);
	at(l->frame.code, _PyInterpreterFrame, f_code);
	at(l->frame.position, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
	at(l->thread.frame, PyThreadState, current_frame);
	at(l->frame.code, _PyInterpreterFrame, f_executable);
	at(l->frame.position, _PyInterpreterFrame, instr_ptr);
#endif
}

static void check_objects(const struct dwu_python_layout *l)
{
	PyASCIIObject text = { .state = { .kind = 4, .compact = 1 } };
	PyASCIIObject ascii = { .state.ascii = 1 };

	at(l->code.path, PyCodeObject, co_filename);
	at(l->code.first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION == 9
	at(l->code.lines, PyCodeObject, co_lnotab);
#else
	at(l->code.lines, PyCodeObject, co_linetable);
#endif
	same(DWU_PY_INSTRUCTION_BYTES, sizeof(_Py_CODEUNIT));
	at(DWU_PY_SIZE, PyVarObject, ob_size);
	at(DWU_PY_BYTES, PyBytesObject, ob_sval);
	at(DWU_PY_SIZE, PyASCIIObject, length);
	at(DWU_PY_STRING_STATE, PyASCIIObject, state);
	same(l->ascii, sizeof(PyASCIIObject));
	same(l->unicode, sizeof(PyCompactUnicodeObject));
	same(4 << DWU_PY_WIDTH_SHIFT | DWU_PY_COMPACT, *(u8 *)&text.state);
	same(DWU_PY_ASCII, *(u8 *)&ascii.state);
}

int main(int argc, char **argv)
{
	static const struct dwu_abi abi = { .machine = EM_X86_64 };
	FILE *file = fopen(argv[1], "r");
	struct dwu_elf elf = { &abi, .read = read_file, .ctx = file };
	const struct dwu_python_layout *l;
	struct dwu_interp interp;

	elf.size = lseek(fileno(file), 0, SEEK_END);
	if (dwu_interp_recognise(&elf, &interp) || !interp.layout)
		return 2;
	l = interp.layout;
	same(interp.version, PY_VERSION_HEX >> 16);
	at(interp.offsets[DWU_PY_INTERPRETERS], _PyRuntimeState,
	   interpreters.head);
	at(interp.offsets[DWU_PY_NEXT_INTERPRETER], PyInterpreterState, next);
#if PY_MINOR_VERSION < 11
	at(interp.offsets[DWU_PY_THREADS], PyInterpreterState, tstate_head);
#else
	at(interp.offsets[DWU_PY_THREADS], PyInterpreterState, threads.head);
#endif
	at(DWU_PY_NEWER_THREAD, PyThreadState, prev);
	at(DWU_PY_NEXT_THREAD, PyThreadState, next);
	at(l->thread.id, PyThreadState, thread_id);
	check_frames(l);
	check_objects(l);
	printf("%d right, %d wrong\n", nr_right, nr_wrong);
	return 0;
}
