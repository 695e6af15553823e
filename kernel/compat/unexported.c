// SPDX-License-Identifier: GPL-2.0
#include "compat/unexported.h"

#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/static_call.h>

/*
 * A probe that is never armed is a module's only way from name to address. One
 * that is refused, as in entry code, has been given its address all the same.
 */
unsigned long dwu_address_of(const char *function)
{
	struct kprobe probe = {
		.symbol_name = function,
		.flags = KPROBE_FLAG_DISABLED,
	};
	int err = register_kprobe(&probe);
	unsigned long address = (unsigned long)probe.addr;

	if (!err)
		unregister_kprobe(&probe);
	return address;
}

/* From the symbol to the next one; empty if there is none of that name. */
struct dwu_extent dwu_extent_of(const char *name)
{
	unsigned long addr = dwu_address_of(name), offset, size;
	char symbol[KSYM_SYMBOL_LEN];

	sprint_symbol(symbol, addr);
	if (sscanf(strchrnul(symbol, '+'), "+%lx/%lx", &offset, &size) != 2)
		return (struct dwu_extent){};
	return (struct dwu_extent){ (u8 *)addr - offset, size };
}

/* is_kernel_text(). kallsyms knows which addresses are not in a module. */
bool dwu_is_vmlinux_text(unsigned long addr)
{
#ifdef MODULE
	char name[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, addr);
	return strncmp(name, "0x", 2) && !strchr(name, '[');
#else
	return is_kernel_text(addr) || is_kernel_inittext(addr);
#endif
}

#ifdef CONFIG_MODULES
/*
 * Returns the module that follows @prev in memory, or the first for NULL. The
 * loader's list is private, but sysfs keeps another. The caller must hold up
 * MODULE_STATE_GOING notifications for as long as it uses the result.
 */
struct module *dwu_next_module(const struct module *prev)
{
#ifdef MODULE
	struct kset *kset = THIS_MODULE->mkobj.kobj.kset;
#else
	struct kset *kset = module_kset;
#endif
	struct module *next = NULL;
	struct kobject *kobj;

	if (!kset)
		return NULL;

	spin_lock(&kset->list_lock);
	list_for_each_entry(kobj, &kset->list, entry) {
		struct module *mod =
			container_of(kobj, struct module_kobject, kobj)->mod;

		if (mod > prev && (!next || mod < next) &&
		    READ_ONCE(mod->state) <= MODULE_STATE_COMING)
			next = mod;
	}
	spin_unlock(&kset->list_lock);
	return next;
}
#endif

#if defined(MODULE) && defined(CONFIG_THREAD_INFO_IN_TASK)
/* IBT forbids an indirect call to a function whose address the kernel never takes. */
DEFINE_STATIC_CALL_NULL(dwu_put_stack, put_task_stack);
static bool can_put_stack __ro_after_init;

bool dwu_try_get_task_stack(struct task_struct *task)
{
	return can_put_stack && try_get_task_stack(task);
}

void __nocfi dwu_put_task_stack(struct task_struct *task)
{
	static_call(dwu_put_stack)(task);
}

void __init dwu_unexported_init(void)
{
	typeof(&put_task_stack) put =
		(void *)dwu_extent_of("put_task_stack").start;

	static_call_update(dwu_put_stack, put);
	can_put_stack = put;
}
#endif
