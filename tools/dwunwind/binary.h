/* SPDX-License-Identifier: GPL-2.0 */
/* A file's code, CFI and symbols, with what its separate debug file adds. */
#ifndef TOOL_BINARY_H
#define TOOL_BINARY_H

#include "contents.h"
#include "symbols.h"
#include "table/compile.h"

/*
 * The two sections that only an extracted file has: the module's name, which
 * is empty for vmlinux, and a pair of 64-bit addresses for each range where
 * the CFI contradicts ORC.
 */
#define EXTRACTED_NAME ".dwunwind.name"
#define EXTRACTED_DISTRUSTED ".dwunwind.distrusted"

enum binary_kind {
	BINARY_PROGRAM, /* or a library */
	BINARY_OBJECT,
	BINARY_MODULE,
	BINARY_VMLINUX,
};

/* An executable section; or segment, if there are no section headers. */
struct code {
	const char *name;
	u64 addr;
	u64 size;
	u64 offset;
	const u8 *bytes; /* NULL in a debug file that leaves them out */
};

struct cfi {
	const char *name;
	struct contents contents;
	struct dwu_section section;
};

/**
 * struct binary - an open file
 * @file: the file itself; its @error tells of any failure
 * @debug: its separate debug file, if one was needed and found
 * @kind: what it is
 * @extracted: it was written by "dwunwind extract"
 * @stripped: it failed to open because its CFI is in some other file
 * @module: a module's name, else empty
 * @code: sorted and disjoint
 * @spans: the code as the module divides it: by segment, for a program
 * @cfi: .eh_frame, then .debug_frame, as far as they exist
 * @symtab: the fullest that there is; may be empty
 */
struct binary {
	struct elf_file file;
	struct elf_file debug;
	enum binary_kind kind;
	bool extracted;
	bool stripped;
	char module[64];
	struct code *code;
	size_t nr_code;
	struct dwu_span *spans;
	size_t nr_spans;
	struct cfi cfi[2];
	size_t nr_cfi;
	struct symtab symtab;

	/* private: */
	struct functions functions;
};

/* Call binary_close() either way. */
bool binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

static inline bool binary_is_kernel(const struct binary *binary)
{
	return binary->kind == BINARY_MODULE || binary->kind == BINARY_VMLINUX;
}

/* Sets @binary->code and @binary->spans. */
void binary_list_code(struct binary *binary);
const struct code *binary_code_at(const struct binary *binary, u64 addr);
const struct functions *binary_functions(struct binary *binary);

/* @name is a function's, else a section's, else NULL. */
struct place {
	const char *name;
	u64 offset;
	bool is_function;
};

struct place binary_place(struct binary *binary, u64 addr);

/* As other tools show it: for an object or a module, within its section. */
u64 binary_shown_address(const struct binary *binary, u64 addr);

#endif /* TOOL_BINARY_H */
