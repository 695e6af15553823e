// SPDX-License-Identifier: GPL-2.0
#include "percpu/percpu.h"

#include <linux/cpuhotplug.h>
#include <linux/mempool.h>

struct pool {
	const char *name;
	unsigned int object_size;
	unsigned int per_walker;
	struct kmem_cache *slab;
	mempool_t objects;
};

DEFINE_PER_CPU(struct dwu_cpu, dwu_cpus);

static struct pool frames = { "dwunwind_frame", sizeof(struct dwu_walker), 1 };
static struct pool regs = { "dwunwind_regs", sizeof(struct dwu_regs), 2 };
static enum cpuhp_state hotplug_state;

/* Holds one CPU's worth in reserve, for a CPU that comes up short of memory. */
static int __init pool_init(struct pool *pool)
{
	int err;

	pool->slab = kmem_cache_create(pool->name, pool->object_size, 0,
				       SLAB_HWCACHE_ALIGN, NULL);
	if (!pool->slab)
		return -ENOMEM;
	err = mempool_init_slab_pool(
		&pool->objects, DWU_MAX_NESTING * pool->per_walker, pool->slab);
	if (err)
		kmem_cache_destroy(pool->slab);
	return err;
}

static void pool_deinit(struct pool *pool)
{
	mempool_exit(&pool->objects);
	kmem_cache_destroy(pool->slab);
}

/* Objects only come back when a CPU goes, so there is no use in waiting. */
static void *pool_take(struct pool *pool)
{
	void *object = mempool_alloc(&pool->objects, GFP_NOWAIT);

	return object ? memset(object, 0, pool->object_size) : NULL;
}

static void walker_destroy(struct dwu_walker *walker)
{
	if (!walker)
		return;
	mempool_free(walker->walk.regs, &regs.objects);
	mempool_free(walker->walk.spare, &regs.objects);
	mempool_free(walker, &frames.objects);
}

static struct dwu_walker *walker_create(struct dwu_cpu *cpu, unsigned int depth)
{
	struct dwu_walker *walker = pool_take(&frames);

	if (!walker)
		return NULL;
	walker->stats = &cpu->stats[depth];
	walker->walk.abi = &DWU_ABI;
	walker->walk.cache = cpu->cache;
	walker->walk.may_fill = !depth;
	walker->walk.regs = pool_take(&regs);
	walker->walk.spare = pool_take(&regs);
	if (walker->walk.regs && walker->walk.spare)
		return walker;
	walker_destroy(walker);
	return NULL;
}

static int release_cpu(unsigned int number)
{
	struct dwu_cpu *cpu = per_cpu_ptr(&dwu_cpus, number);

	for (unsigned int i = 0; i < DWU_MAX_NESTING; i++)
		walker_destroy(xchg(&cpu->walkers[i], NULL));
	kvfree(cpu->cache);
	cpu->cache = NULL;
	return 0;
}

static int prepare_cpu(unsigned int number)
{
	struct dwu_walker *walkers[DWU_MAX_NESTING];
	struct dwu_cpu *cpu = per_cpu_ptr(&dwu_cpus, number);
	unsigned int count = 0;

	cpu->cache = kvzalloc_node(sizeof(*cpu->cache), GFP_KERNEL,
				   cpu_to_node(number));
	while (cpu->cache && count < DWU_MAX_NESTING) {
		walkers[count] = walker_create(cpu, count);
		if (!walkers[count])
			break;
		count++;
	}

	if (count < DWU_MAX_NESTING) {
		while (count--)
			walker_destroy(walkers[count]);
		release_cpu(number);
		return -ENOMEM;
	}
	while (count--) {
		/* When built in, the CPU may be calling the API already. */
		smp_store_release(&cpu->walkers[count], walkers[count]);
	}
	return 0;
}

static void add_counts(struct dwu_counts *sum, const struct dwu_counts *counts)
{
	sum->dwarf += READ_ONCE(counts->dwarf);
	sum->fallback += READ_ONCE(counts->fallback);
	sum->misses += READ_ONCE(counts->misses);
	for (unsigned int i = 0; i < DWU_NR_ENDS; i++)
		sum->ends[i] += READ_ONCE(counts->ends[i]);
}

void dwu_stats_sum(struct dwu_stats *sum)
{
	unsigned int number;

	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(number) {
		const struct dwu_cpu *cpu = per_cpu_ptr(&dwu_cpus, number);

		for (unsigned int i = 0; i < DWU_MAX_NESTING; i++) {
			add_counts(&sum->kernel, &cpu->stats[i].kernel);
			add_counts(&sum->user, &cpu->stats[i].user);
		}
	}
}

int __init dwu_walkers_init(void)
{
	int err;

	err = pool_init(&frames);
	if (err)
		return err;
	err = pool_init(&regs);
	if (err)
		goto err_frames;

	err = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "dwunwind:prepare",
				prepare_cpu, release_cpu);
	if (err < 0)
		goto err_regs;
	hotplug_state = err;
	return 0;

err_regs:
	pool_deinit(&regs);
err_frames:
	pool_deinit(&frames);
	return err;
}

void dwu_walkers_exit(void)
{
	cpuhp_remove_state(hotplug_state);
	pool_deinit(&regs);
	pool_deinit(&frames);
}
