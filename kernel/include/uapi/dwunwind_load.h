/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * /dev/dwunwind: an ioctl hands CFI to the module, and a read gives its status.
 * Both need CAP_SYS_ADMIN.
 */
#ifndef _UAPI_DWUNWIND_LOAD_H
#define _UAPI_DWUNWIND_LOAD_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define DWUNWIND_DEVICE "dwunwind"

/* The only anchor that a span of the kernel itself may have. */
#define DWUNWIND_KERNEL_ANCHOR "sprint_symbol"

/**
 * struct dwunwind_span - a section of code
 * @addr: its address, as the CFI has it
 * @size: its size
 * @anchor_addr: the address of @anchor, in the same terms
 * @anchor: a symbol that moves with the section, and whose name is unique in
 *	its module. The module looks it up, so that user space need not know
 *	any kernel address.
 */
struct dwunwind_span {
	__u64 addr;
	__u64 size;
	__u64 anchor_addr;
	char anchor[232];
};

/* Addresses as the CFI has them; @end is not included. */
struct dwunwind_range {
	__u64 start;
	__u64 end;
};

/* The CFI is .debug_frame, and not .eh_frame. */
#define DWUNWIND_LOAD_DEBUG_FRAME 1

/**
 * struct dwunwind_load - the argument of DWUNWIND_IOC_LOAD
 * @flags: DWUNWIND_LOAD_*
 * @build_id_size: bytes in @build_id; a module with another ID is refused
 * @build_id: the GNU build ID of the file that the CFI is from
 * @module: the module's name, or empty for the kernel
 * @cfi: points to the section, with its relocations applied
 * @cfi_size: its size
 * @cfi_addr: its address, for PC-relative pointers
 * @spans: points to the resident code, sorted and disjoint. FDEs for other
 *	code, such as init text, are passed over.
 * @distrusted: points to the ranges where the CFI is wrong, sorted and disjoint
 * @nr_spans: the number of &struct dwunwind_span
 * @nr_distrusted: the number of &struct dwunwind_range
 * @bytes: out: the size of the table
 * @rows: out: its rows
 * @dropped: out: the records that had a fault
 * @error: out: why the request was refused, or empty
 *
 * On success the table replaces the earlier one. On failure nothing changes.
 */
struct dwunwind_load {
	__u32 flags;
	__u32 build_id_size;
	__u8 build_id[64];
	char module[64];
	__u64 cfi;
	__u64 cfi_size;
	__u64 cfi_addr;
	__u64 spans;
	__u64 distrusted;
	__u32 nr_spans;
	__u32 nr_distrusted;
	__u64 bytes;
	__u32 rows;
	__u32 dropped;
	char error[128];
};

#define DWUNWIND_IOC_LOAD _IOWR(0xdf, 0x80, struct dwunwind_load)

#endif /* _UAPI_DWUNWIND_LOAD_H */
