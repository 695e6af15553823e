/* SPDX-License-Identifier: GPL-2.0 */

/* A callee-saved register, and its DWARF number. */
#define TEST_REG "x20"
#define TEST_REG_DWARF 20
