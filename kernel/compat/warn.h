/* SPDX-License-Identifier: GPL-2.0 */
/* A WARN has no notifier. This calls one function at the end of each. */
#ifndef DWU_WARN_H
#define DWU_WARN_H

int dwu_warn_register(void (*function)(void));
void dwu_warn_unregister(void);

#endif /* DWU_WARN_H */
