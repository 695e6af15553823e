// SPDX-License-Identifier: GPL-2.0
/* unit budget|functions|maps */
#include "unit.h"

unsigned long jiffies;
u64 nr_salts;
unsigned int nr_allocations, failing_allocation, nr_searches;

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "functions"))
		return !!test_functions();
	return !!(strcmp(argv[1], "maps") ? test_budget() : test_maps());
}
