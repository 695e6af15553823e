/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DWU_CPUHP_H
#define DWU_CPUHP_H

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>

/*
 * cpuhp_setup_state(CPUHP_BP_PREPARE_DYN). Until 6.10, "cpu/hotplug: Fix
 * dynstate assignment in __cpuhp_setup_state_cpuslocked()", that left out the
 * CPUs that were already up. No header shows the fix, so always do them here.
 * After a failure, @release is also called for CPUs that were not prepared.
 */
static inline int dwu_cpuhp_setup_prepare(const char *name,
					  int (*prepare)(unsigned int cpu),
					  int (*release)(unsigned int cpu))
{
	unsigned int cpu;
	int state, err = 0;

	cpus_read_lock();
	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_BP_PREPARE_DYN, name,
						     prepare, release);
	for_each_online_cpu(cpu)
		if (state >= 0 && !err)
			err = prepare(cpu);
	if (err) {
		cpuhp_remove_state_nocalls_cpuslocked(state);
		for_each_online_cpu(cpu)
			release(cpu);
	}
	cpus_read_unlock();
	return err ?: state;
}

#endif /* DWU_CPUHP_H */
