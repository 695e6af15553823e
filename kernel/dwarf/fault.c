// SPDX-License-Identifier: GPL-2.0
#include "dwarf/fault.h"

#define FAULT(id, name, text) [DWU_FAULT_##id] = { name, text }

static const struct {
	const char *name;
	const char *text;
} faults[DWU_NR_FAULTS] = {
	[DWU_OK] = { "ok", "no fault" },
	FAULT(LENGTH, "bad-length", "record runs past the end of the section"),
	FAULT(TRUNCATED, "truncated-record",
	      "field is cut short or is too large a number"),
	FAULT(CIE_POINTER, "bad-cie-pointer", "FDE does not point at a CIE"),
	FAULT(CIE_VERSION, "bad-cie-version", "CIE version is not 1, 3 or 4"),
	FAULT(CIE_SIZE, "cie-too-large", "CIE is over the limit of 512 bytes"),
	FAULT(AUGMENTATION, "bad-augmentation", "unknown CIE augmentation"),
	FAULT(ADDRESS_SIZE, "bad-address-size",
	      "CIE has segments, or addresses of neither 4 nor 8 bytes"),
	FAULT(ENCODING, "bad-encoding", "unusable pointer encoding"),
	FAULT(OPCODE, "unknown-opcode", "unknown call frame instruction"),
	FAULT(LOCATION, "bad-location",
	      "location moves backwards, wraps, or moves in a CIE"),
	FAULT(OFFSET, "bad-offset", "offset does not fit in 32 bits"),
	FAULT(REGISTER, "bad-register", "CFA is not in a general register"),
	FAULT(NO_CFA, "no-cfa", "row has no rule for the CFA"),
	FAULT(STATE_EMPTY, "state-underflow",
	      "restore_state with no remember_state"),
	FAULT(STATE_DEPTH, "state-too-deep",
	      "remember_state nests over the limit of 32"),
	FAULT(EXPR_SIZE, "expression-too-large",
	      "expression is over the limit of 1024 bytes"),
	FAULT(OUTSIDE, "fde-outside-code", "FDE lies outside executable code"),
	FAULT(OVERLAP, "fde-overlap", "FDE overlaps another"),
	FAULT(SECTION_SIZE, "section-too-large",
	      "CFI section is over the limit of 128 MiB"),
	FAULT(CODE_SIZE, "code-too-large", "code lies past the limit of 2 GiB"),
	FAULT(ROWS, "too-many-rows", "over the limit of 16777216 rows"),
	FAULT(RULES, "too-many-rules",
	      "over the limit of 262144 distinct rules or 1 MiB of expressions"),
	FAULT(WORK, "too-complex",
	      "over the limit of 32 steps a byte of CFI, or 512 instructions a row"),
	FAULT(MEMORY, "no-memory", "out of memory"),
	FAULT(BUDGET, "over-budget", "no room within user_budget_kb"),
	FAULT(CANCELLED, "cancelled", "interrupted"),
	FAULT(READ, "unreadable", "file is truncated or cannot be read"),
	FAULT(NOT_ELF, "not-elf", "not an ELF file"),
	FAULT(MACHINE, "wrong-machine", "ELF file is for another architecture"),
	FAULT(SEGMENTS, "bad-segments",
	      "program headers are broken, or over the limit of 256 (32 of code)"),
	FAULT(HEADER, "bad-eh-frame-hdr", ".eh_frame_hdr is broken"),
	FAULT(NO_CFI, "no-cfi", "no call frame information"),
};

const char *dwu_fault_name(enum dwu_fault fault)
{
	return faults[fault].name;
}

const char *dwu_fault_text(enum dwu_fault fault)
{
	return faults[fault].text;
}
