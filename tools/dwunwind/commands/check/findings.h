/* SPDX-License-Identifier: GPL-2.0 */
/* What check finds in one file. Documentation/findings.rst lists the names. */
#ifndef TOOL_FINDINGS_H
#define TOOL_FINDINGS_H

#include "file/fdes.h"
#include "json.h"

/* These follow on from &enum dwu_error, which are all errors. */
enum finding_kind {
	FINDING_HDR_MISMATCH = DWU_NR_ERRORS,
	FINDING_UNREACHABLE,
	FINDING_NOT_LOADABLE,
	FINDING_WRONG_CFA,
	FINDING_WRONG_RA,

	FINDING_FIRST_WARNING,
	FINDING_NO_CFI = FINDING_FIRST_WARNING,
	FINDING_DEBUG_FRAME_ONLY,
	FINDING_CFA_AFTER_EXPR,
	FINDING_PAST_END,
	FINDING_BAD_EXPR,
	FINDING_CFA_BELOW_SP,
	FINDING_MISALIGNED,
	FINDING_NO_RA,
	FINDING_WRONG_REGISTER,
	FINDING_STACK_SWITCH,
	FINDING_ORC_MISMATCH,
	FINDING_ORC_UNREADABLE,

	NR_FINDING_KINDS
};

/**
 * struct finding - one error or warning
 * @kind: an &enum dwu_error or an &enum finding_kind
 * @addr: where in the code; 0 if nowhere
 * @size: the bytes of code that it is about; 0 if it is about a point
 * @cfi: the section of the record at fault, if a record is
 * @record: its offset there
 * @cause: for people
 */
struct finding {
	unsigned int kind;
	u64 addr;
	u64 size;
	const struct cfi *cfi;
	u64 record;
	char *cause;
};

/* @counts has all findings by kind, even when @findings is full. */
struct report {
	struct binary *binary;
	struct finding *findings;
	size_t nr_findings;
	size_t counts[NR_FINDING_KINDS];
	u64 nr_fdes;
	u64 nr_rows;
	u64 covered_bytes;
	u64 uncovered_bytes;
};

/* The rest is @finding's cause. */
void report_add(struct report *report, struct finding finding,
		const char *format, ...) __printf(3, 4);
size_t report_errors(const struct report *report);
size_t report_warnings(const struct report *report);
void report_print(struct report *report);
void report_to_json(struct report *report, json_object *object);
void report_deinit(struct report *report);

/* The checks, one to a file. check_rules() also lists the sound FDEs. */
void check_tables(struct report *report);
void check_rules(struct report *report, const struct cfi *cfi,
		 struct fde_list *sound);
void check_code(struct report *report, const struct cfi *cfi,
		const struct fde_list *sound);
void check_index(struct report *report);
void check_coverage(struct report *report, const struct fde_list *sound);

#endif /* TOOL_FINDINGS_H */
