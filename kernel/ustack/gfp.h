/* SPDX-License-Identifier: GPL-2.0 */
/* These fail rather than call the OOM killer, the machine's or a cgroup's. */
#ifndef DWU_GFP_H
#define DWU_GFP_H

#include <linux/slab.h>

#define DWU_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)
#define DWU_GFP_CHARGED (DWU_GFP | __GFP_ACCOUNT)

#endif /* DWU_GFP_H */
