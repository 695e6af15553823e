/* SPDX-License-Identifier: GPL-2.0 */

/* A callee-saved register, and its DWARF number. */
#define TEST_REG "r9"
#define TEST_REG_DWARF 9
