/* SPDX-License-Identifier: GPL-2.0 */
/* Follows address spaces, but only while somebody collects callchains. */
#ifndef DWU_TRACK_H
#define DWU_TRACK_H

#include <linux/types.h>

void dwu_track_kick(void);
void dwu_track_extend(void);
void dwu_track_wait(bool for_scan);

#endif /* DWU_TRACK_H */
