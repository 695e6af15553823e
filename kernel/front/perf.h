/* SPDX-License-Identifier: GPL-2.0 */
/* Serves callchains to perf, and so to BPF, and user stacks to ftrace. */
#ifndef DWU_PERF_H
#define DWU_PERF_H

#ifdef DWU_HAVE_HOOKS
int dwu_perf_init(void);
void dwu_perf_exit(void);
#else
static inline int dwu_perf_init(void)
{
	return 0;
}

static inline void dwu_perf_exit(void)
{
}
#endif

#endif /* DWU_PERF_H */
