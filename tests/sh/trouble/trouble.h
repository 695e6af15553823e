/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TROUBLE_H
#define TROUBLE_H

void trouble_warn(void);

/* Calls trouble_warn() from a frame that no CFI describes. */
void trouble_no_cfi(void);
/* The same, with a return address that is disguised on the stack. */
void trouble_hidden(void);

#endif
