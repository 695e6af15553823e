// SPDX-License-Identifier: GPL-2.0
#include "core/source/request.h"

struct context {
	const struct dwu_request *request;
	const struct dwu_target *target;
};

/* Call this first: it bounds what must be copied for the rest. */
const char *dwu_request_check(const struct dwunwind_load *head)
{
	if (head->flags & ~DWUNWIND_LOAD_DEBUG_FRAME)
		return "unknown flags";
	if (strnlen(head->module, sizeof(head->module)) == sizeof(head->module))
		return "module name is too long";
	if (head->build_id_size > sizeof(head->build_id))
		return "build ID is too long";
	if (!head->cfi_size)
		return dwu_error_text(DWU_ERR_NO_CFI);
	if (head->cfi_size > DWU_MAX_SECTION_BYTES)
		return dwu_error_text(DWU_ERR_SECTION_SIZE);
	if (!head->nr_spans)
		return "no resident code";
	if (head->nr_spans > DWU_MAX_SPANS)
		return "over the limit of 16384 sections of code";
	if (head->nr_distrusted > DWU_MAX_DISTRUSTED)
		return "over the limit of 1048576 distrusted ranges";
	return NULL;
}

static const char *check_distrusted(const struct dwu_request *request)
{
	u64 end = 0;

	for (u32 i = 0; i < request->head.nr_distrusted; i++) {
		const struct dwunwind_range *range = &request->distrusted[i];

		if (range->start < end || range->end <= range->start)
			return "distrusted ranges are not sorted and disjoint";
		end = range->end;
	}
	return NULL;
}

/* Leaves each span's running address in its offset. */
static const char *place_spans(const struct dwu_request *request,
			       const struct dwu_target *target,
			       struct dwu_span *spans,
			       struct dwu_placed *placed)
{
	u64 link_end = 0;

	placed->start = ~0UL;
	placed->end = 0;
	for (u32 i = 0; i < request->head.nr_spans; i++) {
		const struct dwunwind_span *span = &request->spans[i];
		unsigned long anchor, start, end;

		if (span->addr < link_end || !span->size ||
		    check_add_overflow(span->addr, span->size, &link_end))
			return "sections of code are not sorted and disjoint";
		if (span->size > DWU_MAX_CODE_BYTES)
			return dwu_error_text(DWU_ERR_CODE_SIZE);
		if (strnlen(span->anchor, sizeof(span->anchor)) ==
		    sizeof(span->anchor))
			return "symbol name is too long";

		anchor = target->lookup(target->ctx, span->anchor);
		if (!anchor)
			return "a symbol of the file is not in the running code";
		start = anchor + (span->addr - span->anchor_addr);
		end = start + span->size;
		if (end < start || !target->is_text(target->ctx, start, end))
			return "a section of the file lies outside the running code";

		spans[i] = (struct dwu_span){ span->addr, span->size, start };
		placed->start = min(placed->start, start);
		placed->end = max(placed->end, end);
	}
	return NULL;
}

static bool is_trusted(void *ctx, const struct dwu_row *row, u64 start,
		       u64 *end)
{
	const struct dwu_request *request = ((struct context *)ctx)->request;
	u32 count = request->head.nr_distrusted, low = 0, high = count;
	const struct dwunwind_range *range;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (request->distrusted[middle].end <= start)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == count)
		return true;

	range = &request->distrusted[low];
	*end = min(*end, start < range->start ? range->start : range->end);
	return start < range->start;
}

static bool keep_going(void *ctx)
{
	const struct dwu_target *target = ((struct context *)ctx)->target;

	return !target->keep_going || target->keep_going(target->ctx);
}

static const char *compile(struct context *c, struct dwu_span *spans,
			   struct dwu_placed *placed)
{
	const struct dwunwind_load *head = &c->request->head;
	const struct dwu_job job = {
		.section = {
			.abi = c->target->abi,
			.data = c->request->cfi,
			.size = head->cfi_size,
			.addr = head->cfi_addr,
			.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
			.debug_frame = head->flags & DWUNWIND_LOAD_DEBUG_FRAME,
		},
		.spans = spans,
		.nr_spans = head->nr_spans,
		.partial = true,
		.no_red_zone = true,
		.trusts = is_trusted,
		.keep_going = keep_going,
		.ctx = c,
	};

	for (u32 i = 0; i < head->nr_spans; i++)
		spans[i].offset -= placed->start;

	placed->error = dwu_compile(&job, &placed->table);
	if (placed->error)
		return dwu_error_text(placed->error);
	if (placed->table->nr_rows || !placed->table->nr_dropped)
		return NULL;

	/* Nothing but garbage must not displace a table that works. */
	placed->error = placed->table->first_error;
	dwu_table_free(placed->table);
	return dwu_error_text(placed->error);
}

/* @request->head has passed dwu_request_check(). */
const char *dwu_request_compile(const struct dwu_request *request,
				const struct dwu_target *target,
				struct dwu_placed *result)
{
	struct context c = { request, target };
	struct dwu_span *spans;
	const char *why;

	spans = dwu_alloc(request->head.nr_spans * sizeof(*spans));
	result->error = spans ? DWU_OK : DWU_ERR_MEMORY;
	if (!spans)
		return dwu_error_text(result->error);

	why = check_distrusted(request);
	if (!why)
		why = place_spans(request, target, spans, result);
	if (!why)
		why = compile(&c, spans, result);
	dwu_free(spans);
	return why;
}
