/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_PACK_H
#define DWU_PACK_H

#include "core/table/dict.h"
#include "core/table/pairs.h"

struct dwu_table *dwu_pack(const struct dwu_dict *dict,
			   const struct dwu_pairs *rows);

#endif /* DWU_PACK_H */
