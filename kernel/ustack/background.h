/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that compiles large files, so that no process has to wait for them. */
#ifndef DWU_BACKGROUND_H
#define DWU_BACKGROUND_H

#include "ustack/read.h"

void dwu_background_queue(const struct dwu_read *read);
int dwu_background_start(void);
void dwu_background_stop(void);

#endif /* DWU_BACKGROUND_H */
