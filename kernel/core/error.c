// SPDX-License-Identifier: GPL-2.0
#include "core/error.h"

static const struct {
	const char *name;
	const char *text;
} errors[DWU_NR_ERRORS] = {
	[DWU_OK] = { "ok", "no fault" },
	[DWU_ERR_LENGTH] = { "bad-length",
			     "record runs past the end of the section" },
	[DWU_ERR_TRUNCATED] = { "truncated-record",
				"field is cut short or is too large a number" },
	[DWU_ERR_CIE_POINTER] = { "bad-cie-pointer",
				  "FDE does not point at a CIE" },
	[DWU_ERR_CIE_VERSION] = { "bad-cie-version",
				  "CIE version is not 1, 3 or 4" },
	[DWU_ERR_CIE_SIZE] = { "cie-too-large",
			       "CIE is over the limit of 512 bytes" },
	[DWU_ERR_AUGMENTATION] = { "bad-augmentation",
				   "unknown CIE augmentation" },
	[DWU_ERR_ADDRESS_SIZE] = { "bad-address-size",
				   "CIE has segments, or addresses of neither 4 nor 8 bytes" },
	[DWU_ERR_ENCODING] = { "bad-encoding", "unusable pointer encoding" },
	[DWU_ERR_OPCODE] = { "unknown-opcode",
			     "unknown call frame instruction" },
	[DWU_ERR_LOCATION] = { "bad-location",
			       "location moves backwards, wraps, or moves in a CIE" },
	[DWU_ERR_OFFSET] = { "bad-offset", "offset does not fit in 32 bits" },
	[DWU_ERR_REGISTER] = { "bad-register",
			       "CFA is not in a general register" },
	[DWU_ERR_NO_CFA] = { "no-cfa", "row has no rule for the CFA" },
	[DWU_ERR_STATE_EMPTY] = { "state-underflow",
				  "restore_state with no remember_state" },
	[DWU_ERR_STATE_DEPTH] = { "state-too-deep",
				  "remember_state nests over the limit of 32" },
	[DWU_ERR_EXPR_SIZE] = { "expression-too-large",
				"expression is over the limit of 1024 bytes" },
	[DWU_ERR_OUTSIDE] = { "fde-outside-code",
			      "FDE lies outside executable code" },
	[DWU_ERR_OVERLAP] = { "fde-overlap", "FDE overlaps another" },
	[DWU_ERR_SECTION_SIZE] = { "section-too-large",
				   "CFI section is over the limit of 128 MiB" },
	[DWU_ERR_CODE_SIZE] = { "code-too-large",
				"code lies past the limit of 2 GiB" },
	[DWU_ERR_ROWS] = { "too-many-rows", "over the limit of 16777216 rows" },
	[DWU_ERR_RULES] = { "too-many-rules",
			    "over the limit of 262144 distinct rules or 1 MiB of expressions" },
	[DWU_ERR_WORK] = { "too-complex",
			   "over the limit of 32 steps a byte of CFI, or 512 instructions a row" },
	[DWU_ERR_MEMORY] = { "no-memory", "out of memory" },
	[DWU_ERR_BUDGET] = { "over-budget", "no room within user_budget_kb" },
	[DWU_ERR_CANCELLED] = { "cancelled", "interrupted" },
	[DWU_ERR_READ] = { "unreadable",
			   "file is truncated or cannot be read" },
	[DWU_ERR_NOT_ELF] = { "not-elf", "not an ELF file" },
	[DWU_ERR_MACHINE] = { "wrong-machine",
			      "ELF file is for another architecture" },
	[DWU_ERR_SEGMENTS] = { "bad-segments",
			       "program headers are broken, or over the limit of 256 (32 of code)" },
	[DWU_ERR_HEADER] = { "bad-eh-frame-hdr", ".eh_frame_hdr is broken" },
	[DWU_ERR_NO_CFI] = { "no-cfi", "no call frame information" },
};

const char *dwu_error_name(enum dwu_error error)
{
	return errors[error].name;
}

const char *dwu_error_text(enum dwu_error error)
{
	return errors[error].text;
}
