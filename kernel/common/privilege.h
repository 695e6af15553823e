/* SPDX-License-Identifier: GPL-2.0 */
/* Who may change tables and settings. Both return 0 or an error number. */
#ifndef DWU_PRIVILEGE_H
#define DWU_PRIVILEGE_H

int dwu_may_configure(void);
int dwu_may_set_param(void);

#endif /* DWU_PRIVILEGE_H */
