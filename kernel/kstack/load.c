// SPDX-License-Identifier: GPL-2.0
/* DWUNWIND_IOC_LOAD: CFI from a debug file, for code that carries none. */
#include "kstack/load.h"

#include <linux/kallsyms.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "arch_types.h"
#include "compat/unexported.h"
#include "kstack/modules.h"
#include "kstack/registry.h"

static unsigned long kernel_lookup(void *ctx, const char *name)
{
	if (strcmp(name, DWUNWIND_KERNEL_ANCHOR))
		return 0;
	return (unsigned long)sprint_symbol;
}

static bool kernel_is_text(void *ctx, unsigned long start, unsigned long end)
{
	return dwu_is_vmlinux_text(start) && dwu_is_vmlinux_text(end - 1);
}

static bool keep_going(void *ctx)
{
	cond_resched();
	return !fatal_signal_pending(current);
}

static const void *copy_array(u64 from, size_t count, size_t size, int *err)
{
	void *copy;

	if (*err)
		return NULL;
	copy = dwu_alloc(count * size);
	if (!copy)
		*err = -ENOMEM;
	else if (copy_from_user(copy, u64_to_user_ptr(from), count * size))
		*err = -EFAULT;
	return copy;
}

static int refuse(struct dwunwind_load *head, const char *why,
		  enum dwu_error error)
{
	strscpy(head->error, why, sizeof(head->error));
	if (error == DWU_ERR_CANCELLED)
		return -EINTR;
	return error == DWU_ERR_MEMORY ? -ENOMEM : -EINVAL;
}

static int install(struct dwu_request *request)
{
	struct dwunwind_load *head = &request->head;
	struct dwu_target target = {
		.abi = &DWU_ABI,
		.lookup = kernel_lookup,
		.is_text = kernel_is_text,
		.keep_going = keep_going,
	};
	struct dwu_placed placed = {};
	const char *why = NULL;

	if (head->module[0])
		why = dwu_module_target(head, &target);
	if (!why)
		why = dwu_request_compile(request, &target, &placed);
	if (why)
		return refuse(head, why, placed.error);

	head->bytes = placed.table->bytes;
	head->rows = placed.table->nr_rows;
	head->dropped = placed.table->nr_dropped;
	return dwu_registry_add(&(struct dwu_region){
		.start = placed.start,
		.end = placed.end,
		.cfi = { placed.table, placed.start },
		.mod = target.ctx,
	});
}

static int load(struct dwu_request *request)
{
	struct dwunwind_load *head = &request->head;
	const char *why = dwu_request_check(head);
	int err = 0;

	if (why)
		return refuse(head, why, DWU_OK);

	request->cfi = copy_array(head->cfi, head->cfi_size, 1, &err);
	request->spans = copy_array(head->spans, head->nr_spans,
				    sizeof(*request->spans), &err);
	request->distrusted = copy_array(head->distrusted, head->nr_distrusted,
					 sizeof(*request->distrusted), &err);
	if (!err)
		err = mutex_lock_killable(&dwu_registry_lock);
	if (!err) {
		err = install(request);
		mutex_unlock(&dwu_registry_lock);
	}

	dwu_free(request->distrusted);
	dwu_free(request->spans);
	dwu_free(request->cfi);
	return err;
}

int dwu_ioctl_load(struct dwunwind_load __user *arg)
{
	struct dwu_request request = {};
	struct dwunwind_load *head = &request.head;
	int err;

	if (copy_from_user(head, arg, sizeof(*head)))
		return -EFAULT;
	head->bytes = 0;
	head->rows = 0;
	head->dropped = 0;
	memset(head->error, 0, sizeof(head->error));

	err = load(&request);
	return copy_to_user(arg, head, sizeof(*head)) ? -EFAULT : err;
}
