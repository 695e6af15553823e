/* SPDX-License-Identifier: GPL-2.0 */
/* Names each location in a file or in the kernel, once, when sampling is over. */
#ifndef TOOL_PROFILE_NAMING_H
#define TOOL_PROFILE_NAMING_H

#include "count.h"

/* It also leaves out the samples of idle CPUs, which only names can tell. */
void name_locations(struct tally *counted);

#endif /* TOOL_PROFILE_NAMING_H */
