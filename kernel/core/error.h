/* SPDX-License-Identifier: GPL-2.0 */
/* Why a record, or a whole file, cannot be used. */
#ifndef DWU_ERROR_H
#define DWU_ERROR_H

enum dwu_error {
	DWU_OK,

	/* These cost one record. */
	DWU_ERR_LENGTH,
	DWU_ERR_TRUNCATED,
	DWU_ERR_CIE_POINTER,
	DWU_ERR_CIE_VERSION,
	DWU_ERR_CIE_SIZE,
	DWU_ERR_AUGMENTATION,
	DWU_ERR_ADDRESS_SIZE,
	DWU_ERR_ENCODING,
	DWU_ERR_OPCODE,
	DWU_ERR_LOCATION,
	DWU_ERR_OFFSET,
	DWU_ERR_REGISTER,
	DWU_ERR_NO_CFA,
	DWU_ERR_STATE_EMPTY,
	DWU_ERR_STATE_DEPTH,
	DWU_ERR_EXPR_SIZE,
	DWU_ERR_OUTSIDE,
	DWU_ERR_OVERLAP,

	/* These cost the file. */
	DWU_ERR_SECTION_SIZE,
	DWU_ERR_CODE_SIZE,
	DWU_ERR_ROWS,
	DWU_ERR_RULES,
	DWU_ERR_WORK,
	DWU_ERR_MEMORY,
	DWU_ERR_BUDGET,
	DWU_ERR_CANCELLED,
	DWU_ERR_READ,
	DWU_ERR_NOT_ELF,
	DWU_ERR_MACHINE,
	DWU_ERR_SEGMENTS,
	DWU_ERR_HEADER,
	DWU_ERR_NO_CFI,

	DWU_NR_ERRORS
};

static inline int dwu_error_is_fatal(enum dwu_error error)
{
	return error >= DWU_ERR_SECTION_SIZE;
}

/* The name is stable, and programs may match it. The text is for people. */
const char *dwu_error_name(enum dwu_error error);
const char *dwu_error_text(enum dwu_error error);

#endif /* DWU_ERROR_H */
