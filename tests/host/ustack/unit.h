/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Each returns the number of its tests that failed. */
int test_budget(void);
int test_functions(void);
int test_maps(void);

#endif /* UNIT_H */
