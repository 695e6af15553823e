/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SEEDS_H
#define SEEDS_H

#include "inputs.h"

/* The size of each function in a seed. */
#define FUNCTION 32

#define WHOLE(object) ((struct ops){ (const u8 *)&(object), sizeof(object) })

void save(const char *fuzzer, struct ops head, struct ops tail);
void seed_link_walks(void);

#endif /* SEEDS_H */
