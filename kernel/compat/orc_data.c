// SPDX-License-Identifier: GPL-2.0
/*
 * A stock kernel does not export the bounds of its ORC data, but the data is
 * easy to recognise. The linker script puts it after .data: a long array of
 * self-relative addresses that rise through the kernel's text, and right
 * behind it an entry for each. What we find is only believed if the kernel's
 * own unwinder acts as those entries say.
 */
#include "compat/orc_data.h"

#include <linux/kasan.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "compat/vmlinux.h"

/* Even a small kernel has some ten times this many addresses. */
#define MIN_ENTRIES 8192
#define MAX_DATA_SIZE SZ_128M

#define NR_TRIALS 256
#define TRIAL_WORDS 32

/* Returns the address that @ip holds, or 0 if it cannot be one of code. */
static unsigned long code_address(const int *ip)
{
	unsigned long addr;
	int distance;

	/* A small number, as in an entry, points back into the data itself. */
	if (get_kernel_nofault(distance, ip) || abs((long)distance) < PAGE_SIZE)
		return 0;
	addr = (unsigned long)ip + distance;
	return addr - __START_KERNEL_map < KERNEL_IMAGE_SIZE ? addr : 0;
}

/* Goes from @ip by @step, which is 1 or -1, while the addresses are in order. */
static const int *end_of_run(const int *ip, int step)
{
	unsigned long addr = code_address(ip), next;

	for (; addr; ip += step, addr = next) {
		next = code_address(ip + step);
		if (!next || (long)(next - addr) * step < 0)
			break;
	}
	return ip;
}

static struct dwu_orc_data run_around(const int *ip)
{
	const int *first = end_of_run(ip, -1), *last = end_of_run(ip, 1);

	return (struct dwu_orc_data){
		.ips = first,
		.entries = (const struct orc_entry *)(last + 1),
		.count = last + 1 - first,
	};
}

/* Has the kernel take one step from @ip. Returns how far that raised SP. */
static long try_step(unsigned long ip)
{
	unsigned long stack[TRIAL_WORDS] = {};
	struct unwind_state state = {
		.stack_info = { STACK_TYPE_TASK, stack, stack + TRIAL_WORDS },
		.task = current,
		.error = true, /* so that it does not warn */
		.signal = true,
		.ip = ip,
		.sp = (unsigned long)stack,
	};

	return unwind_next_frame(&state) ? state.sp - (unsigned long)stack : 0;
}

static bool kernel_agrees(const struct dwu_orc_data *orc)
{
	unsigned int agreed = 0;
	struct orc_entry entry;
	size_t i;

	for (i = 0; i + 1 < orc->count; i += orc->count / NR_TRIALS) {
		unsigned long ip = dwu_orc_ip(orc, i);

		if (copy_from_kernel_nofault(&entry, &orc->entries[i],
					     sizeof(entry)))
			return false;
		/* Init text, which follows the data, is gone. */
		if (ip == dwu_orc_ip(orc, i + 1) ||
		    ip > (unsigned long)orc->ips ||
		    dwu_orc_type(&entry) != DWU_ORC_TYPE_CALL ||
		    entry.sp_reg != ORC_REG_SP || entry.sp_offset <= 0 ||
		    entry.sp_offset >= TRIAL_WORDS * sizeof(long))
			continue;
		if (try_step(ip) != entry.sp_offset)
			return false;
		agreed++;
	}
	return agreed > NR_TRIALS / 4;
}

static struct dwu_orc_data search_image(void)
{
	const int *ip = (const int *)&init_task;
	const int *end = ip + MAX_DATA_SIZE / sizeof(*ip);

	while (ip < end) {
		struct dwu_orc_data orc = run_around(ip);

		if (orc.count >= MIN_ENTRIES && kernel_agrees(&orc))
			return orc;
		ip = orc.ips + orc.count + MIN_ENTRIES;
	}
	return (struct dwu_orc_data){};
}

/* @mod is NULL for the kernel. The count is 0 if there is none to be found. */
struct dwu_orc_data dwu_orc_data(const struct module *mod)
{
	const struct dwu_vmlinux *v;
	struct dwu_orc_data orc;

#ifdef CONFIG_MODULES
	if (mod)
		return (struct dwu_orc_data){ mod->arch.orc_unwind_ip,
					      mod->arch.orc_unwind,
					      mod->arch.num_orcs };
#endif
	if (IS_ENABLED(CONFIG_DWUNWIND_TABLES)) {
		v = &dwunwind_vmlinux;
		return (struct dwu_orc_data){ v->orc_ips, v->orc_entries,
					      v->orc_ips_end - v->orc_ips };
	}
	/* The search can land in the redzones between variables. */
	kasan_disable_current();
	orc = search_image();
	kasan_enable_current();
	return orc;
}
