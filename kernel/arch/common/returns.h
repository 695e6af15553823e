/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_LINK_RETURNS_H
#define DWU_LINK_RETURNS_H

#include "arch/kwalk.h"

bool dwu_link_follows_call(struct dwu_kwalk *kw, unsigned long ra);
unsigned long dwu_link_real_return(struct dwu_kwalk *kw,
				   const struct dwu_frame *frame);
void dwu_link_unhook_return(struct dwu_kwalk *kw, struct dwu_frame *frame);

#endif /* DWU_LINK_RETURNS_H */
