// SPDX-License-Identifier: GPL-2.0
#include "core/table/builder.h"

#include "core/table/pack.h"

/* Call dwu_builder_deinit() afterwards, even if this fails. */
enum dwu_error dwu_builder_init(struct dwu_builder *b,
				const struct dwu_format *format)
{
	b->ranges = (struct dwu_pairs){};
	dwu_dict_init(&b->dict, format);
	return b->dict.error;
}

/* Gives a table for dwu_table_free(), which refers to nothing in the source. */
enum dwu_error dwu_builder_finish(struct dwu_builder *b,
				  struct dwu_table **table)
{
	if (b->dict.error)
		return b->dict.error;
	*table = dwu_pack(&b->dict, &b->ranges);
	return *table ? DWU_OK : DWU_ERR_MEMORY;
}

void dwu_builder_deinit(struct dwu_builder *b)
{
	dwu_dict_deinit(&b->dict);
	dwu_pairs_deinit(&b->ranges);
}
