// SPDX-License-Identifier: GPL-2.0
#include "compat/unexported.h"

#include <linux/kallsyms.h>
#include <linux/module.h>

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
