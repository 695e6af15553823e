/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checks and compiles what DWUNWIND_IOC_LOAD hands over, trusting none of it.
 * Errors are one line of text for the caller; NULL is success.
 */
#ifndef DWU_REQUEST_H
#define DWU_REQUEST_H

#include "core/source/dwarf/compile.h"
#include "include/uapi/dwunwind_load.h"

/* A copy of a request, with the arrays that @head points to. */
struct dwu_request {
	struct dwunwind_load head;
	const u8 *cfi;
	const struct dwunwind_span *spans;
	const struct dwunwind_range *distrusted;
};

/**
 * struct dwu_target - the running code that a request is for
 * @abi: its architecture
 * @lookup: returns the address of a symbol, or 0
 * @is_text: is all of a range resident code of the target's?
 * @keep_going: optional, as in &struct dwu_job
 * @ctx: for the three above
 */
struct dwu_target {
	const struct dwu_abi *abi;
	unsigned long (*lookup)(void *ctx, const char *name);
	bool (*is_text)(void *ctx, unsigned long start, unsigned long end);
	bool (*keep_going)(void *ctx);
	void *ctx;
};

/* @table is looked up by offset from @start. @error is set if that failed. */
struct dwu_placed {
	unsigned long start;
	unsigned long end;
	struct dwu_table *table;
	enum dwu_error error;
};

const char *dwu_request_check(const struct dwunwind_load *head);
const char *dwu_request_compile(const struct dwu_request *request,
				const struct dwu_target *target,
				struct dwu_placed *result);

#endif /* DWU_REQUEST_H */
