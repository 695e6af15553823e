// SPDX-License-Identifier: GPL-2.0
#include "compat/unexported.h"

#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>

/* A probe that is never armed is a module's only way from name to address. */
unsigned long dwu_address_of(const char *function)
{
	struct kprobe probe = {
		.symbol_name = function,
		.flags = KPROBE_FLAG_DISABLED,
	};
	unsigned long address;

	if (register_kprobe(&probe))
		return 0;
	address = (unsigned long)probe.addr;
	unregister_kprobe(&probe);
	return address;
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

#if defined(CONFIG_THREAD_INFO_IN_TASK) && !defined(DWU_HAVE_RCU_TASK_STACKS)
static typeof(put_task_stack) *put_stack __ro_after_init;

bool dwu_get_task_stack(struct task_struct *task)
{
	return put_stack && try_get_task_stack(task);
}

void dwu_put_task_stack(struct task_struct *task)
{
	put_stack(task);
}

void __init dwu_unexported_init(void)
{
#ifndef MODULE
	put_stack = put_task_stack;
#elif !defined(CONFIG_X86_KERNEL_IBT) && !defined(CONFIG_CFI_CLANG)
	/* Those two forbid such a call. Then no other task can be walked. */
	put_stack = (void *)dwu_address_of("put_task_stack");
#endif
}
#endif
