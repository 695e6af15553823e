/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the frame sizes in Go's table of functions into rows, for x86-64. */
#ifndef DWU_GO_ROWS_H
#define DWU_GO_ROWS_H

#include "core/source/gopclntab.h"
#include "core/table/builder.h"

enum dwu_error dwu_go_add_rows(struct dwu_builder *b,
			       const struct dwu_gopclntab *go,
			       const struct dwu_go_func *func, u32 text,
			       u32 *nr_rows);

#endif /* DWU_GO_ROWS_H */
