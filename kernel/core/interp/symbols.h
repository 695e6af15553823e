/* SPDX-License-Identifier: GPL-2.0 */
/* What a file tells of its functions and variables even when it is stripped. */
#ifndef DWU_INTERP_SYMBOLS_H
#define DWU_INTERP_SYMBOLS_H

#include "core/source/image.h"

bool dwu_find_symbol(struct dwu_image *image, const char *name,
		     struct dwu_part *symbol);
bool dwu_find_cold_part(struct dwu_image *image, u64 function,
			struct dwu_part *cold);

#endif /* DWU_INTERP_SYMBOLS_H */
