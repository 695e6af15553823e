/* SPDX-License-Identifier: GPL-2.0 */
/* The parameter crash_stacks. */
#ifndef DWU_CRASH_H
#define DWU_CRASH_H

#ifdef DWU_HAVE_HOOKS
int dwu_crash_init(void);
void dwu_crash_exit(void);
#else
static inline int dwu_crash_init(void)
{
	return 0;
}

static inline void dwu_crash_exit(void)
{
}
#endif

#endif /* DWU_CRASH_H */
