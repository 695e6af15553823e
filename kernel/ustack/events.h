/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks that report changes to address spaces. */
#ifndef DWU_EVENTS_H
#define DWU_EVENTS_H

int dwu_events_start(void);
void dwu_events_stop(void);

#endif /* DWU_EVENTS_H */
