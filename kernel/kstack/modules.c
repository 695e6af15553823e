// SPDX-License-Identifier: GPL-2.0
#include "kstack/modules.h"

#include <linux/kasan.h>

#include "arch_types.h"
#include "compat/unexported.h"
#include "kstack/registry.h"
#include "kstack/resident.h"

/* The size of a record with a 32-bit length, or 0 if it does not fit. */
static size_t record_size(struct dwu_extent in, size_t offset)
{
	size_t left = in.size - offset;
	u32 length;

	if (left < 2 * sizeof(u32))
		return 0;
	length = *(const u32 *)(in.start + offset);
	if (!length || length % sizeof(u32) || length > left - sizeof(u32))
		return 0;
	return length + sizeof(u32);
}

static u32 record_id(struct dwu_extent in, size_t offset)
{
	return *(const u32 *)(in.start + offset + sizeof(u32));
}

static bool is_cie(struct dwu_extent in, size_t offset)
{
	const u8 *version = in.start + offset + 2 * sizeof(u32);

	return record_size(in, offset) > 3 * sizeof(u32) &&
	       !record_id(in, offset) && (*version == 1 || *version == 3);
}

/* Returns the size of the run of records with which @in begins. */
static size_t measure_records(struct dwu_extent in)
{
	size_t offset = 0, size;

	while ((size = record_size(in, offset))) {
		size_t cie = offset + sizeof(u32) - record_id(in, offset);

		if (!is_cie(in, offset) &&
		    (cie >= offset || cie % sizeof(u32) || !is_cie(in, cie)))
			break;
		offset += size;
	}
	return offset;
}

static bool describes(struct dwu_extent records, const struct module *mod)
{
	const struct dwu_section section = {
		.abi = &DWU_ABI,
		.data = records.start,
		.size = records.size,
		.addr = (unsigned long)records.start,
		.big_endian = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN),
	};
	struct dwu_reader reader;
	enum dwu_error error;
	struct dwu_fde fde;

	dwu_reader_init(&reader, &section);
	while (dwu_reader_next(&reader, &fde, &error))
		if (!error && within_module(fde.start, mod))
			return true;
	return false;
}

/*
 * A module's section headers are gone before anyone is told of it. But its
 * .eh_frame can be recognised: a CIE, then records that refer back to it and
 * into this module's code. That works alike on any kernel, and for modules
 * that were loaded before this one.
 */
static struct dwu_extent find_eh_frame(const struct module *mod,
				       enum dwu_module_part part)
{
	struct dwu_extent rest = dwu_module_part(mod, part);

	while (rest.size >= sizeof(u32)) {
		struct dwu_extent run = { rest.start, measure_records(rest) };

		/* Other data can look like one CIE, and reach over the real ones. */
		if (run.size == record_size(rest, 0))
			run.size = 0;
		if (run.size && describes(run, mod))
			return run;
		rest.start += run.size ?: sizeof(u32);
		rest.size -= run.size ?: sizeof(u32);
	}
	return (struct dwu_extent){};
}

/* Init memory is only sure to be there while the loader waits for us. */
static void add_module(const struct module *mod, bool with_init)
{
	struct dwu_extent cfi;

	/* The search runs over the redzones between the module's constants. */
	kasan_disable_current();
	cfi = find_eh_frame(mod, DWU_RODATA);
	if (!cfi.size && with_init)
		cfi = find_eh_frame(mod, DWU_INIT_RODATA);
	kasan_enable_current();

	dwu_resident_add(mod, false, cfi, dwu_module_part(mod, DWU_TEXT));
	if (with_init)
		dwu_resident_add(mod, true, cfi,
				 dwu_module_part(mod, DWU_INIT_TEXT));
}

static int notify(struct notifier_block *nb, unsigned long state, void *mod)
{
	mutex_lock(&dwu_registry_lock);
	if (state == MODULE_STATE_COMING)
		add_module(mod, true);
	else
		dwu_registry_remove(mod, true);
	if (state == MODULE_STATE_GOING)
		dwu_registry_remove(mod, false);
	mutex_unlock(&dwu_registry_lock);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = notify };

/* The result stays while the registry is locked, as notify() has to wait. */
static struct module *next_module(const struct module *prev)
{
	lockdep_assert_held(&dwu_registry_lock);
	return dwu_next_module(prev);
}

static unsigned long lookup(void *ctx, const char *name)
{
	const struct mod_kallsyms *symbols =
		&((struct module *)ctx)->core_kallsyms;

	cond_resched();
	for (unsigned int i = 1; i < symbols->num_symtab; i++)
		if (!strcmp(symbols->strtab + symbols->symtab[i].st_name, name))
			return symbols->symtab[i].st_value;
	return 0;
}

static bool is_text(void *ctx, unsigned long start, unsigned long end)
{
	struct dwu_extent text = dwu_module_part(ctx, DWU_TEXT);

	return start >= (unsigned long)text.start &&
	       end <= (unsigned long)text.start + text.size;
}

/* The module may have been replaced since the tool looked at its notes. */
static bool has_build_id(const struct module *mod, const u8 *id, u32 size)
{
	struct dwu_extent rodata = dwu_module_part(mod, DWU_RODATA);
	bool found = false;

	kasan_disable_current();
	for (size_t i = 0; !found && i + size <= rodata.size; i += sizeof(u32))
		found = !memcmp(rodata.start + i, id, size);
	kasan_enable_current();
	return found;
}

/* Fills in @target for the module that @head names, which becomes its ctx. */
const char *dwu_module_target(const struct dwunwind_load *head,
			      struct dwu_target *target)
{
	struct module *mod = next_module(NULL);

	while (mod && strcmp(mod->name, head->module))
		mod = next_module(mod);
	if (!mod)
		return "no such module is loaded";
	if (!has_build_id(mod, head->build_id, head->build_id_size))
		return "the loaded module has another build ID";

	target->lookup = lookup;
	target->is_text = is_text;
	target->ctx = mod;
	return NULL;
}

int __init dwu_modules_init(void)
{
	int err = register_module_notifier(&notifier);
	struct module *mod = NULL;

	if (err)
		return err;

	mutex_lock(&dwu_registry_lock);
	while ((mod = next_module(mod)))
		if (!dwu_registry_has(mod, false))
			add_module(mod, false);
	mutex_unlock(&dwu_registry_lock);
	return 0;
}

void dwu_modules_exit(void)
{
	unregister_module_notifier(&notifier);
}
