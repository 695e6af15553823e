/* SPDX-License-Identifier: GPL-2.0 */
/* Adds our backtrace to warnings and oopses, when asked to. */
#ifndef DWU_REPORT_H
#define DWU_REPORT_H

int dwu_report_init(void);
void dwu_report_exit(void);

#endif /* DWU_REPORT_H */
