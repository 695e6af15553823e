/* SPDX-License-Identifier: GPL-2.0 */
/* Does anything hold perf's callchain buffers? The kernel's count is private. */
#ifndef DWU_COMPAT_CALLCHAIN_H
#define DWU_COMPAT_CALLCHAIN_H

int dwu_callchain_buffers_watch(void);
void dwu_callchain_buffers_unwatch(void);
int dwu_callchain_buffers_are_held(void);

#endif /* DWU_COMPAT_CALLCHAIN_H */
