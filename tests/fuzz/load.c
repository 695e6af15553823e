// SPDX-License-Identifier: GPL-2.0
/* Fuzzes the two wrappings in which CFI reaches the kernel. */
#include <assert.h>

#include "inputs.h"
#include "support/image.h"
#include "support/oracle.h"
#include "support/target.h"

static void load_file(const u8 *data, size_t size)
{
	struct memory_file file = { data, size, size };
	struct dwu_table *table;
	enum dwu_error error;

	/* The header's padding stands for a hole at the end, and a bad disk. */
	if (size >= EI_NIDENT) {
		file.size += data[EI_PAD] << 8;
		file.failing_read = data[EI_PAD + 1];
	}
	error = compile_file(&file, &table);
	if (error) {
		assert(dwu_error_is_fatal(error));
		return;
	}
	assert((u64)table->base + table->size <= file.size);
	check_table_shape(table);
	dwu_table_free(table);
}

static bool trusts(void *ctx, const struct dwu_row *row, u64 start, u64 *end)
{
	const struct dwu_request *request = ctx;

	for (u32 i = 0; i < request->head.nr_distrusted; i++) {
		struct dwunwind_range range = request->distrusted[i];

		if (start < range.end) {
			*end = min(*end, start < range.start ? range.start :
							       range.end);
			return start < range.start;
		}
	}
	return true;
}

static void check_placed(struct dwu_request *request,
			 const struct dwu_placed *placed)
{
	const struct dwunwind_load *head = &request->head;
	struct dwu_span *spans = calloc(head->nr_spans, sizeof(*spans));
	const struct dwu_job job = {
		.section = {
			.abi = test_target.abi,
			.data = request->cfi,
			.size = head->cfi_size,
			.addr = head->cfi_addr,
			.debug_frame = head->flags & DWUNWIND_LOAD_DEBUG_FRAME,
		},
		.spans = spans,
		.nr_spans = head->nr_spans,
		.partial = true,
		.no_red_zone = true,
		.trusts = trusts,
		.ctx = request,
	};

	assert(placed->start < placed->end);
	assert(target_is_text(NULL, placed->start, placed->end));
	assert((u64)placed->table->base + placed->table->size <=
	       placed->end - placed->start);
	for (u32 i = 0; i < head->nr_spans; i++) {
		const struct dwunwind_span *span = &request->spans[i];
		u64 start = target_lookup(NULL, span->anchor) + span->addr -
			    span->anchor_addr;

		spans[i] = (struct dwu_span){ span->addr, span->size,
					      start - placed->start };
	}
	check_table(&job, placed->table);
	free(spans);
}

/* Like the module, gives each array an allocation of its own. */
static void *take(struct dwu_cursor *c, size_t size)
{
	const u8 *from = c->pos;

	dwu_skip(c, size);
	return c->failed ? NULL : memcpy(malloc(size), from, size);
}

static void load_request(const u8 *data, size_t size)
{
	struct dwu_cursor c = dwu_cursor(data, size, false);
	struct dwu_request request;
	struct dwunwind_load *head = &request.head;
	struct dwu_placed placed;
	const char *error;

	dwu_skip(&c, sizeof(*head));
	if (c.failed)
		return;
	memcpy(head, data, sizeof(*head));
	error = dwu_request_check(head);
	if (error)
		goto refused;

	request.spans = take(&c, head->nr_spans * sizeof(*request.spans));
	request.distrusted =
		take(&c, head->nr_distrusted * sizeof(*request.distrusted));
	head->cfi_size = min_t(u64, head->cfi_size, dwu_left(&c) ?: 1);
	request.cfi = take(&c, head->cfi_size);
	if (!c.failed)
		error = dwu_request_compile(&request, &test_target, &placed);
	if (!c.failed && !error) {
		check_placed(&request, &placed);
		dwu_table_free(placed.table);
	}
	dwu_free(request.spans);
	dwu_free(request.distrusted);
	dwu_free(request.cfi);
refused:
	assert(!error || strlen(error) < sizeof(head->error));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size && data[0] == ELFMAG0)
		load_file(data, size);
	else
		load_request(data, size);
	return 0;
}
