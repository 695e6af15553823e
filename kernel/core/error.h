/* SPDX-License-Identifier: GPL-2.0 */
/* Why a record, or a whole file, cannot be used. */
#ifndef DWU_ERROR_H
#define DWU_ERROR_H

enum dwu_fault {
	DWU_OK,

	/* These cost one record. */
	DWU_FAULT_LENGTH,
	DWU_FAULT_TRUNCATED,
	DWU_FAULT_CIE_POINTER,
	DWU_FAULT_CIE_VERSION,
	DWU_FAULT_CIE_SIZE,
	DWU_FAULT_AUGMENTATION,
	DWU_FAULT_ADDRESS_SIZE,
	DWU_FAULT_ENCODING,
	DWU_FAULT_OPCODE,
	DWU_FAULT_LOCATION,
	DWU_FAULT_OFFSET,
	DWU_FAULT_REGISTER,
	DWU_FAULT_NO_CFA,
	DWU_FAULT_STATE_EMPTY,
	DWU_FAULT_STATE_DEPTH,
	DWU_FAULT_EXPR_SIZE,
	DWU_FAULT_OUTSIDE,
	DWU_FAULT_OVERLAP,

	/* These cost the file. */
	DWU_FAULT_SECTION_SIZE,
	DWU_FAULT_CODE_SIZE,
	DWU_FAULT_ROWS,
	DWU_FAULT_RULES,
	DWU_FAULT_WORK,
	DWU_FAULT_MEMORY,
	DWU_FAULT_BUDGET,
	DWU_FAULT_CANCELLED,
	DWU_FAULT_READ,
	DWU_FAULT_NOT_ELF,
	DWU_FAULT_MACHINE,
	DWU_FAULT_SEGMENTS,
	DWU_FAULT_HEADER,
	DWU_FAULT_NO_CFI,

	DWU_NR_FAULTS
};

static inline int dwu_fault_is_fatal(enum dwu_fault fault)
{
	return fault >= DWU_FAULT_SECTION_SIZE;
}

/* The name is stable, and programs may match it. The text is for people. */
const char *dwu_fault_name(enum dwu_fault fault);
const char *dwu_fault_text(enum dwu_fault fault);

#endif /* DWU_ERROR_H */
