/* SPDX-License-Identifier: GPL-2.0 */
/* The hooks that report changes to address spaces. */
#ifndef DWU_EVENTS_H
#define DWU_EVENTS_H

#include <linux/types.h>

int dwu_events_start(void);
bool dwu_events_stop(bool (*is_wanted)(void));

#endif /* DWU_EVENTS_H */
