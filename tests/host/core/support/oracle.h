/* SPDX-License-Identifier: GPL-2.0 */
/* Checks of a compiled table, which abort where it is wrong. */
#ifndef ORACLE_H
#define ORACLE_H

#include "core/source/dwarf/compile.h"

/* Each lookup must give what the plain interpretation of @job's CFI does. */
void check_table(const struct dwu_job *job, const struct dwu_table *table);
/* With no CFI to compare: each rule must be one that a walk can safely use. */
void check_table_shape(const struct dwu_table *table);

#endif /* ORACLE_H */
