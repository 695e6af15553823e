/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the current task's memory for a walk, in any context. The caller has
 * disabled preemption and page faults. No page is brought in, and nothing is
 * read that the task itself may not read.
 */
#ifndef DWU_MEMORY_H
#define DWU_MEMORY_H

#include "compat/compat.h"

#define DWU_WINDOW_BYTES 128
/* A function may keep its caller's registers this far below SP. */
#define DWU_RED_ZONE 128

/**
 * struct dwu_memory - what one walk knows of the task's memory
 * @mask: clears the bits that no user address has
 * @has_mmap_lock: the VMAs say what the task may read, and no map is needed
 * @nr_faults: reads that have faulted. The rest is valid only if this is not 0.
 * @bad_page: the page of the last fault that nothing could be done about
 * @window_at: the address of @window's bytes; odd if it is empty
 * @window: a copy from a page that NUMA balancing has made inaccessible
 */
struct dwu_memory {
	unsigned long mask;
	bool has_mmap_lock;
	unsigned int nr_faults;
	unsigned long bad_page;
	unsigned long window_at;
	u8 window[DWU_WINDOW_BYTES] __aligned(sizeof(long));
};

size_t dwu_memory_read(struct dwu_memory *memory, unsigned long addr,
		       void *buffer, size_t size);
void dwu_memory_copy_resident(struct dwu_memory *memory, unsigned long addr,
			      void *buffer, size_t size);

static __always_inline void dwu_memory_begin(struct dwu_memory *memory)
{
	memory->mask = ULONG_MAX >> __builtin_clzl(TASK_SIZE_MAX - 1);
	memory->nr_faults = 0;
}

static __always_inline void dwu_memory_note_fault(struct dwu_memory *memory)
{
	if (!memory->nr_faults++) {
		memory->bad_page = 1;
		memory->window_at = 1;
	}
}

/*
 * For the hot loop, which has opened user access and checked @addr. The mask
 * keeps a mispredicted check from reaching kernel memory. Once this has failed,
 * only dwu_memory_read() may be used.
 */
static __always_inline bool dwu_memory_peek(struct dwu_memory *memory,
					    unsigned long addr,
					    unsigned long *value)
{
	addr &= memory->mask;
	/* Or the compiler spends an instruction on keeping the mask for later. */
	barrier();
	unsafe_get_user(*value, (unsigned long __user *)addr, fault);
	return true;
fault:
	dwu_memory_note_fault(memory);
	return false;
}

/* Reads 1, 2, 4 or 8 bytes, and extends them with zeros. Little-endian only. */
static __always_inline bool dwu_memory_get(struct dwu_memory *memory,
					   unsigned long addr,
					   unsigned int size,
					   unsigned long *value)
{
	if (likely(size == sizeof(*value) && !memory->nr_faults)) {
		if (likely(!get_user(*value, (unsigned long __user *)addr)))
			return true;
		dwu_memory_note_fault(memory);
	}
	*value = 0;
	return dwu_memory_read(memory, addr, value, size) == size;
}

#endif /* DWU_MEMORY_H */
