/* SPDX-License-Identifier: GPL-2.0 */
/* Tells from a file's contents whether it has an interpreter, and which. */
#ifndef DWU_INTERP_RECOGNISE_H
#define DWU_INTERP_RECOGNISE_H

#include "core/interp/interp.h"

void dwu_interp_find(struct dwu_image *image, struct dwu_interp *interp);
enum dwu_error dwu_interp_recognise(const struct dwu_elf *elf,
				    struct dwu_interp *interp);

#endif /* DWU_INTERP_RECOGNISE_H */
