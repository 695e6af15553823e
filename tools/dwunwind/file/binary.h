/* SPDX-License-Identifier: GPL-2.0 */
/* A file's code, CFI and symbols, with what its separate debug file adds. */
#ifndef TOOL_BINARY_H
#define TOOL_BINARY_H

#include "contents.h"
#include "core/isa/insn.h"
#include "symbols.h"
#include "core/source/dwarf/compile.h"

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

/* @spans is the code that it may describe, as the module divides that. */
struct cfi {
	const char *name;
	struct contents contents;
	struct dwu_section section;
	struct dwu_span *spans;
	size_t nr_spans;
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

/* With no callbacks yet. */
static inline struct dwu_job binary_job(const struct binary *binary,
					const struct cfi *cfi)
{
	return (struct dwu_job){
		.section = cfi->section,
		.spans = cfi->spans,
		.nr_spans = cfi->nr_spans,
		.no_red_zone = binary_is_kernel(binary),
	};
}

void binary_list_code(struct binary *binary);
void binary_list_spans(const struct binary *binary, struct cfi *cfi);
void binary_empty_discarded(struct binary *binary, struct cfi *cfi);
const struct dwu_span *cfi_span_at(const struct cfi *cfi, u64 addr);
const struct code *binary_code_at(const struct binary *binary, u64 addr);
/* The code, for a decoder. */
struct dwu_text binary_text(const struct binary *binary);
const struct functions *binary_functions(struct binary *binary);

/* @name is a function's, else a section's, else NULL. */
struct place {
	const char *name;
	u64 offset;
};

struct place binary_place(struct binary *binary, u64 addr);

/* As other tools show it: for an object or a module, within its section. */
u64 binary_shown_address(const struct binary *binary, u64 addr);

#endif /* TOOL_BINARY_H */
