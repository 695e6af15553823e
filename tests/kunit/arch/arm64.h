/* SPDX-License-Identifier: GPL-2.0 */

/* A callee-saved register, and its DWARF number. */
#define TEST_REG "x20"
#define TEST_REG_DWARF 20

/* GCC 12 begins an FDE after ftrace's patch site. */
#define TEST_BARE_ENTRY 8
