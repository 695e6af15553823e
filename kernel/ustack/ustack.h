/* SPDX-License-Identifier: GPL-2.0 */
/* User stacks, as the rest of the module sees them. */
#ifndef DWU_USTACK_H
#define DWU_USTACK_H

#include <linux/seq_file.h>
#include <linux/stacktrace.h>

#include "include/uapi/dwunwind_function.h"
#include "percpu/percpu.h"

#ifdef DWU_HAVE_HOOKS
const struct dwu_walk_type *dwu_user_walk_type(void);
int dwu_user_start(void);
void dwu_user_stop(void);
void dwu_user_show(struct seq_file *out);

bool dwu_user_can_walk(void);
unsigned int dwu_user_save(struct pt_regs *regs, unsigned long *store,
			   unsigned int size, bool is_marked,
			   enum dwu_end *why);
void dwu_user_consume(bool (*consume)(void *cookie, unsigned long pc),
		      void *cookie, struct pt_regs *regs);

int dwu_interp_init(void);
void dwu_interp_exit(void);
int dwu_ioctl_want_functions(void);
int dwu_ioctl_function(struct dwunwind_function __user *arg);
#else
static inline int dwu_interp_init(void)
{
	return 0;
}

static inline void dwu_interp_exit(void)
{
}

static inline const struct dwu_walk_type *dwu_user_walk_type(void)
{
	return NULL;
}

static inline void dwu_user_show(struct seq_file *out)
{
	seq_puts(out, "tracking 0\n");
}
#endif

#endif /* DWU_USTACK_H */
