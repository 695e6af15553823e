/* SPDX-License-Identifier: GPL-2.0 */
/* For assembly. */
#ifndef DWU_LINKAGE_H
#define DWU_LINKAGE_H

#include <dwu_probed.h>
#include <linux/linkage.h>

/* This takes the same arguments, but stops at the first page with data. */
#ifdef DWU_UNEXPORTED_fault_in_readable
#define fault_in_readable check_zeroed_user
#endif

/*
 * Begins a function that may be called through a pointer. Under kCFI, it takes
 * its type from a C file that declares it and takes its address.
 * 6.1, "cfi: Add type helper macros"
 */
#if __has_include("linux/cfi_types.h")
#include <linux/cfi_types.h>
#else
#define SYM_TYPED_FUNC_START SYM_FUNC_START
#endif

#ifdef CONFIG_X86_64
/* 5.18, "x86/ibt: Base IBT bits" */
#ifdef CONFIG_X86_KERNEL_IBT
#include <asm/ibt.h>
#elif !defined(ENDBR)
#define ENDBR
#endif

/* 5.17, "x86: Prepare asm files for straight-line-speculation" */
#ifndef RET
#define RET ret
#endif
#endif /* CONFIG_X86_64 */

#endif /* DWU_LINKAGE_H */
