/* SPDX-License-Identifier: GPL-2.0 */
/* Where the ORC data of the kernel and of its modules lies in memory. */
#ifndef DWU_ORC_DATA_H
#define DWU_ORC_DATA_H

#include "compat/orc.h"

struct module;

/*
 * Entry i holds from its address up to the next one's. The addresses never
 * fall, and of several entries with one address the last counts.
 */
struct dwu_orc_data {
	const int *ips;
	const struct orc_entry *entries;
	size_t count;
};

static inline unsigned long dwu_orc_ip(const struct dwu_orc_data *orc, size_t i)
{
	return (unsigned long)offset_to_ptr(&orc->ips[i]);
}

struct dwu_orc_data dwu_orc_data(const struct module *mod);

#endif /* DWU_ORC_DATA_H */
