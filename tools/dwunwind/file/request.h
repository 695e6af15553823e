/* SPDX-License-Identifier: GPL-2.0 */
/* What the module needs of a vmlinux or a module: for load and for extract. */
#ifndef TOOL_REQUEST_H
#define TOOL_REQUEST_H

#include <dwunwind_load.h>

#include "binary.h"

/**
 * struct request - validated CFI
 * @cfi: the section, which belongs to the binary; NULL if no code has any CFI
 * @spans: the resident code
 * @distrusted: where @cfi contradicts ORC
 * @nr_rows: the rows that the module will get from it
 * @nr_dropped: the records that it will drop
 */
struct request {
	const struct cfi *cfi;
	struct dwunwind_span *spans;
	size_t nr_spans;
	struct dwunwind_range *distrusted;
	size_t nr_distrusted;
	u32 nr_rows;
	u32 nr_dropped;
};

/*
 * @keeps_exit is false for a kernel that cannot unload modules, and so frees
 * their exit text. A failure sets @binary->file.error. Deinit either way.
 */
bool request_init(struct request *request, struct binary *binary,
		  bool keeps_exit);
void request_deinit(struct request *request);

/* Sets @request->spans. */
bool request_find_spans(struct request *request, struct binary *binary,
			bool keeps_exit);

#endif /* TOOL_REQUEST_H */
