/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a section of CFI to a table. May sleep, and may fail. */
#ifndef DWU_COMPILE_H
#define DWU_COMPILE_H

#include "core/source/dwarf/rows.h"
#include "core/source/gopclntab.h"
#include "core/table/table.h"

/* Code that the CFI places at @addr is looked up at @offset. */
struct dwu_span {
	u64 addr;
	u64 size;
	u64 offset;
};

/**
 * struct dwu_job - what to compile, and how. The callbacks are optional.
 * @section: the CFI
 * @spans: the code, sorted by address and disjoint
 * @nr_spans: their number
 * @partial: there is code outside @spans, so an FDE there is no error
 * @no_red_zone: as in &struct dwu_format
 * @go: optional; the table of Go's functions, which have no CFI. x86-64 only.
 * @trusts: says whether to trust @row at @start. It may lower *@end, though not
 *	to @start, and is then asked again about the rest.
 * @report: is told of each record with an error. See dwu_reader_next() for @fde.
 * @keep_going: is called every so often; false cancels the job
 * @ctx: for the callbacks
 */
struct dwu_job {
	struct dwu_section section;
	const struct dwu_span *spans;
	unsigned int nr_spans;
	bool partial;
	bool no_red_zone;
	const struct dwu_gopclntab *go;
	bool (*trusts)(void *ctx, const struct dwu_row *row, u64 start,
		       u64 *end);
	void (*report)(void *ctx, const struct dwu_fde *fde,
		       enum dwu_error error);
	bool (*keep_going)(void *ctx);
	void *ctx;
};

enum dwu_error dwu_compile(const struct dwu_job *job, struct dwu_table **table);

#endif /* DWU_COMPILE_H */
