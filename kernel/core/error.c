// SPDX-License-Identifier: GPL-2.0
#include "core/error.h"

static const struct {
	const char *name;
	const char *text;
} faults[DWU_NR_FAULTS] = {
	[DWU_OK] = { "ok", "no fault" },
	[DWU_FAULT_LENGTH] = { "bad-length",
			       "record runs past the end of the section" },
	[DWU_FAULT_TRUNCATED] = { "truncated-record",
				  "field is cut short or is too large a number" },
	[DWU_FAULT_CIE_POINTER] = { "bad-cie-pointer",
				    "FDE does not point at a CIE" },
	[DWU_FAULT_CIE_VERSION] = { "bad-cie-version",
				    "CIE version is not 1, 3 or 4" },
	[DWU_FAULT_CIE_SIZE] = { "cie-too-large",
				 "CIE is over the limit of 512 bytes" },
	[DWU_FAULT_AUGMENTATION] = { "bad-augmentation",
				     "unknown CIE augmentation" },
	[DWU_FAULT_ADDRESS_SIZE] = { "bad-address-size",
				     "CIE has segments, or addresses of neither 4 nor 8 bytes" },
	[DWU_FAULT_ENCODING] = { "bad-encoding", "unusable pointer encoding" },
	[DWU_FAULT_OPCODE] = { "unknown-opcode",
			       "unknown call frame instruction" },
	[DWU_FAULT_LOCATION] = { "bad-location",
				 "location moves backwards, wraps, or moves in a CIE" },
	[DWU_FAULT_OFFSET] = { "bad-offset", "offset does not fit in 32 bits" },
	[DWU_FAULT_REGISTER] = { "bad-register",
				 "CFA is not in a general register" },
	[DWU_FAULT_NO_CFA] = { "no-cfa", "row has no rule for the CFA" },
	[DWU_FAULT_STATE_EMPTY] = { "state-underflow",
				    "restore_state with no remember_state" },
	[DWU_FAULT_STATE_DEPTH] = { "state-too-deep",
				    "remember_state nests over the limit of 32" },
	[DWU_FAULT_EXPR_SIZE] = { "expression-too-large",
				  "expression is over the limit of 1024 bytes" },
	[DWU_FAULT_OUTSIDE] = { "fde-outside-code",
				"FDE lies outside executable code" },
	[DWU_FAULT_OVERLAP] = { "fde-overlap", "FDE overlaps another" },
	[DWU_FAULT_SECTION_SIZE] = { "section-too-large",
				     "CFI section is over the limit of 128 MiB" },
	[DWU_FAULT_CODE_SIZE] = { "code-too-large",
				  "code lies past the limit of 2 GiB" },
	[DWU_FAULT_ROWS] = { "too-many-rows",
			     "over the limit of 16777216 rows" },
	[DWU_FAULT_RULES] = { "too-many-rules",
			      "over the limit of 262144 distinct rules or 1 MiB of expressions" },
	[DWU_FAULT_WORK] = { "too-complex",
			     "over the limit of 32 steps a byte of CFI, or 512 instructions a row" },
	[DWU_FAULT_MEMORY] = { "no-memory", "out of memory" },
	[DWU_FAULT_BUDGET] = { "over-budget", "no room within user_budget_kb" },
	[DWU_FAULT_CANCELLED] = { "cancelled", "interrupted" },
	[DWU_FAULT_READ] = { "unreadable",
			     "file is truncated or cannot be read" },
	[DWU_FAULT_NOT_ELF] = { "not-elf", "not an ELF file" },
	[DWU_FAULT_MACHINE] = { "wrong-machine",
				"ELF file is for another architecture" },
	[DWU_FAULT_SEGMENTS] = { "bad-segments",
				 "program headers are broken, or over the limit of 256 (32 of code)" },
	[DWU_FAULT_HEADER] = { "bad-eh-frame-hdr", ".eh_frame_hdr is broken" },
	[DWU_FAULT_NO_CFI] = { "no-cfi", "no call frame information" },
};

const char *dwu_fault_name(enum dwu_fault fault)
{
	return faults[fault].name;
}

const char *dwu_fault_text(enum dwu_fault fault)
{
	return faults[fault].text;
}
