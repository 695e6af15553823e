// SPDX-License-Identifier: GPL-2.0
#include "compat/hook.h"

#include "compat/unexported.h"

/* A callback needs the function's arguments, and to be able to set the PC. */
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
#define WITH_ARGS 0
#else
#define WITH_ARGS FTRACE_OPS_FL_SAVE_REGS
#endif

/* Without this, old kernels skip a callback while another one is running. */
#ifdef DWU_HAVE_FTRACE_RECURSION_SAFE
#define MAY_NEST FTRACE_OPS_FL_RECURSION_SAFE
#else
#define MAY_NEST 0
#endif

/* An empty filter takes no memory. */
#ifdef DWU_UNEXPORTED_ftrace_free_filter
#define ftrace_free_filter(ops) ftrace_set_filter(ops, NULL, 0, true)
#endif

/*
 * ftrace's site is this far into a function. Where that may be more than 0, we must not
 * ask by the function's start: ftrace would take any site up to the next symbol, and
 * weak functions that were overridden leave dead ones behind.
 */
#if defined(CONFIG_X86) && !defined(CONFIG_X86_KERNEL_IBT)
static const u8 site_offsets[] = { 0 };
#else
static const u8 site_offsets[] = { 4, 8 };
#endif

/*
 * Given a name, ftrace looks up the symbol of every function that it can trace,
 * which takes some 100 million instructions while a profiler waits to start.
 */
static int set_filter(struct dwu_hook *hook)
{
	/* ftrace parses the name in place. */
	char name[48];

	hook->address = hook->address ?: dwu_address_of(hook->function);
	for (int i = 0; hook->address && i < ARRAY_SIZE(site_offsets); i++)
		if (!ftrace_set_filter_ip(&hook->ops,
					  hook->address + site_offsets[i], 0,
					  true))
			return 0;
	strscpy(name, hook->function, sizeof(name));
	return ftrace_set_filter(&hook->ops, name, strlen(name), true);
}

static int on_probe(struct kprobe *probe, struct pt_regs *regs)
{
	struct dwu_hook *hook = container_of(probe, struct dwu_hook, probe);

	hook->callback(hook->address, 0, &hook->ops,
		       (struct ftrace_regs *)regs);
	return 0;
}

/*
 * Until 5.16, "perf/core: Allow ftrace for functions in kernel/event/core.c",
 * ftrace could not see perf_event_mmap(). A kprobe can, and on those kernels
 * a struct ftrace_regs is no more than a struct pt_regs.
 */
static bool install_probe(struct dwu_hook *hook)
{
	if (hook->replacement || (WITH_ARGS == 0 && !IS_ENABLED(CONFIG_X86)))
		return false;
	hook->probe = (struct kprobe){
		.symbol_name = hook->function,
		.pre_handler = on_probe,
	};
	if (register_kprobe(&hook->probe))
		hook->probe.addr = NULL;
	return hook->probe.addr;
}

static int install(struct dwu_hook *hook)
{
	int err;

	/*
	 * Start afresh, as ftrace_free_filter() leaves stale pointers behind.
	 * PERMANENT keeps kernel.ftrace_enabled=0 from turning it off unseen.
	 */
	hook->ops = (struct ftrace_ops){
		.func = hook->callback,
		.flags = FTRACE_OPS_FL_PERMANENT | WITH_ARGS | MAY_NEST |
			 (hook->replacement ? FTRACE_OPS_FL_IPMODIFY : 0),
	};
	err = set_filter(hook);
	if (!err)
		err = register_ftrace_function(&hook->ops);
	if (!err)
		return 0;

	ftrace_free_filter(&hook->ops);
	if (err == -EINVAL && install_probe(hook))
		return 0;
	if (err == -EBUSY)
		pr_err("cannot hook %s(): a livepatch or probe already redirects it, or kernel.ftrace_enabled is 0\n",
		       hook->function);
	else if (err == -EINVAL)
		pr_err("cannot hook %s(): ftrace cannot trace it in this kernel\n",
		       hook->function);
	else
		pr_err("cannot hook %s(): error %d\n", hook->function, err);
	return err;
}

/* Installs all of them, or none. */
int dwu_hooks_install(struct dwu_hook *hooks, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		int err = install(&hooks[i]);

		if (err) {
			dwu_hooks_remove(hooks, i);
			return err;
		}
	}
	return 0;
}

/*
 * ftrace waits until each task has slept or been in user mode. That covers the
 * functions to which calls were sent as well, since they never sleep.
 */
void dwu_hooks_remove(struct dwu_hook *hooks, unsigned int count)
{
	while (count--) {
		struct dwu_hook *hook = &hooks[count];

		if (hook->probe.addr) {
			unregister_kprobe(&hook->probe);
			hook->probe.addr = NULL;
		} else {
			unregister_ftrace_function(&hook->ops);
			ftrace_free_filter(&hook->ops);
		}
	}
}
