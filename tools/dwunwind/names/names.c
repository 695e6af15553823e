// SPDX-License-Identifier: GPL-2.0
#include "names.h"

#include <fnmatch.h>

#include "file/readable.h"
#include "kernel.h"
#include "machine/kallsyms.h"
#include "match.h"

/* The kernel's entry code. The frame above one of these was interrupted. */
static const char *const exception_entries[] = {
	/* x86-64 */
	"asm_exc_*",
	"asm_sysvec_*",
	"asm_*_interrupt",
	"asm_fred_entrypoint_*",
	"end_repeat_nmi",
	"exc_xen_hypervisor_callback",
	/* arm64 */
	"el1[ht]_64_irq",
	"el1[ht]_64_fiq",
	"el1[ht]_64_sync",
	"el1[ht]_64_error",
	/* RISC-V and SuperH */
	"handle_exception",
	"_new_vmalloc_restore_context*",
	"ret_from_exception",
	"ret_from_irq",
};

static const char *const signal_trampolines[] = {
	"__restore_rt",
	"__restore",
	"__kernel_*sigreturn",
	"__vdso_*sigreturn",
};

/* No pattern has a wildcard in its first three bytes. */
static bool is_any(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; name && i < count; i++)
		if (*name == *patterns[i] && name[1] == patterns[i][1] &&
		    name[2] == patterns[i][2] && !fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

bool is_exception_entry(const char *symbol)
{
	return is_any(symbol, exception_entries, ARRAY_SIZE(exception_entries));
}

bool is_signal_trampoline(const char *symbol)
{
	return is_any(symbol, signal_trampolines,
		      ARRAY_SIZE(signal_trampolines));
}

struct name name_unknown(void)
{
	return (struct name){ .source = source_of_name(NULL) };
}

struct name name_in_image(struct image *image, u64 pc, bool exact)
{
	const struct symbol *symbol = functions_find(&image->functions, pc);
	/* arm64's vDSO has no CFI that would tell. */
	struct name name = { .interrupts =
				     (symbol && symbol->addr == pc &&
				      is_signal_trampoline(symbol->name)) ||
				     image_is_sigreturn(image, pc) };

	/* No call leads to a signal trampoline. */
	name.source = source_at(image, pc - !(exact || name.interrupts));
	name.offset = pc - name.source->start;
	return name;
}

const char *name_of_function(const struct image *image, u64 pc)
{
	const struct symbol *symbol = functions_find(&image->functions, pc);

	return symbol ? intern_taken(readable_name(symbol->name)) : NULL;
}

struct name name_in_perf_map(const struct perf_map *map, u64 address,
			     bool exact)
{
	const struct jit_symbol *symbol = perf_map_find(map, address - !exact);

	if (!symbol)
		return name_unknown();
	return (struct name){ .source =
				      source_of_name(intern_text(symbol->name)),
			      .offset = address - symbol->start };
}

/* The symbol is certain. A debug file adds lines and inlined functions. */
static struct name name_kernel_clue(const struct clue *clue, const char *module,
				    bool exact)
{
	struct name name = {
		.object = module ?: intern_text(KERNEL_OBJECT),
		.offset = clue->offset,
		.interrupts = is_exception_entry(clue->symbol),
	};
	struct image *image = kernel_running_image(name.object, module);
	struct match match = {};

	if (image && clue->has_address && !module)
		match = match_symbol(image, clue, clue->address, KERNEL_MASK);
	else if (image)
		match = match_anywhere(image, clue);
	if (match.count == 1)
		name.source = source_at(image, match.pc - !exact);
	if (name.source && source_function(name.source))
		name.offset = match.pc - name.source->start;
	else
		name.source = source_of_name(intern_text(clue->symbol));
	return name;
}

struct name name_in_kernel(u64 address, bool exact)
{
	const struct kallsym *symbol = kallsyms_at(address - !exact);
	struct clue clue = { .address = address,
			     .has_offset = true,
			     .has_address = true };

	if (!symbol)
		return name_unknown();
	clue.symbol = symbol->name;
	clue.offset = address - symbol->start;
	return name_kernel_clue(&clue, symbol->module, exact);
}

struct name name_kernel_line(const char *line, bool exact)
{
	const char *module = strstr(line, " [");
	struct clue clue = { .has_offset = true };
	size_t length = strcspn(line, "+");
	struct name name = name_unknown();

	name.object = KERNEL_OBJECT;
	if (sscanf(line + length, "+%llx/%llx", &clue.offset, &clue.size) != 2)
		return name;
	clue.symbol = intern(line, length);
	return name_kernel_clue(&clue, module ? intern_text(module + 1) : NULL,
				exact);
}
