// SPDX-License-Identifier: GPL-2.0
#include "percpu/percpu.h"

#include <linux/mempool.h>

#include "compat/cpuhp.h"
#include "core/code/reader.h"
#include "core/walk/store.h"

/* A walk has its frame's registers, and room for the caller's. */
#define REGS_PER_WALK 2

struct pool {
	struct kmem_cache *slab;
	mempool_t objects;
};

/* Each walk has its own counters, so counting needs no atomics. */
struct cpu_counts {
	struct dwu_counts of[DWU_NR_SIDES][DWU_MAX_NESTING];
};

/* Keep this small: all modules together have 8 KiB for static per-CPU data. */
DEFINE_PER_CPU(struct dwu_cpu, dwu_cpus);

/* All of these are set once, by dwu_percpu_init(). */
static const struct dwu_walk_type *types[DWU_NR_SIDES];
static unsigned int nr_sides;
static struct pool frames[DWU_NR_SIDES], regs;
static struct dwu_store *store;
static struct cpu_counts __percpu *all_counts;
static enum cpuhp_state hotplug_state;

/* Holds one CPU's worth in reserve, for a CPU that comes up short of memory. */
static int __init pool_init(struct pool *pool, const char *name,
			    unsigned int size, unsigned int per_depth)
{
	pool->slab = kmem_cache_create(name, size, 0, SLAB_HWCACHE_ALIGN, NULL);
	if (!pool->slab)
		return -ENOMEM;
	return mempool_init_slab_pool(&pool->objects,
				      DWU_MAX_NESTING * per_depth, pool->slab);
}

/* Also for a pool that was set up only in part, or not at all. */
static void pool_deinit(struct pool *pool)
{
	mempool_exit(&pool->objects);
	kmem_cache_destroy(pool->slab);
}

static void pools_deinit(void)
{
	free_percpu(all_counts);
	kvfree(store);
	pool_deinit(&regs);
	for (unsigned int side = 0; side < nr_sides; side++)
		pool_deinit(&frames[side]);
}

/* Objects only come back when a CPU goes, so there is no use in waiting. */
static void *pool_take(struct pool *pool)
{
	void *object = mempool_alloc(&pool->objects, GFP_NOWAIT);

	return object ? memset(object, 0, kmem_cache_size(pool->slab)) : NULL;
}

static void walk_destroy(struct dwu_walk *w, enum dwu_side side)
{
	if (!w)
		return;
	kfree(w->reader);
	mempool_free(w->regs, &regs.objects);
	mempool_free(w->spare, &regs.objects);
	mempool_free(w, &frames[side].objects);
}

static bool add_reader(struct dwu_walk *w, const struct dwu_walk_type *type)
{
	if (!type->read_code)
		return true;
	w->store = store;
	w->reader = kzalloc(sizeof(*w->reader), GFP_KERNEL);
	if (!w->reader)
		return false;
	dwu_code_reader_init(w->reader, w->abi, type->read_code, w);
	return true;
}

static struct dwu_walk *walk_create(unsigned int number, enum dwu_side side,
				    unsigned int depth)
{
	struct dwu_walk *w = pool_take(&frames[side]);

	if (!w)
		return NULL;
	w->counts = &per_cpu_ptr(all_counts, number)->of[side][depth];
	w->abi = types[side]->abi;
	w->ops = types[side]->ops;
	w->other_source = types[side]->other_source;
	w->cache = per_cpu(dwu_cpus, number).cache;
	w->may_fill = !depth;
	w->regs = pool_take(&regs);
	w->spare = pool_take(&regs);
	if (w->regs && w->spare && add_reader(w, types[side]))
		return w;
	walk_destroy(w, side);
	return NULL;
}

static int release_cpu(unsigned int number)
{
	struct dwu_cpu *cpu = per_cpu_ptr(&dwu_cpus, number);

	for (unsigned int side = 0; side < nr_sides; side++)
		for (unsigned int i = 0; i < DWU_MAX_NESTING; i++)
			walk_destroy(xchg(&cpu->walks[side][i], NULL), side);
	kvfree(cpu->cache);
	cpu->cache = NULL;
	return 0;
}

/*
 * When built in, the CPU may be calling the API already. No walk can start
 * until the outermost kernel walk is there, so that one comes last.
 */
static bool create_walks(unsigned int number)
{
	struct dwu_cpu *cpu = per_cpu_ptr(&dwu_cpus, number);

	for (unsigned int side = nr_sides; side--;) {
		for (unsigned int depth = DWU_MAX_NESTING; depth--;) {
			struct dwu_walk *w = walk_create(number, side, depth);

			if (!w)
				return false;
			/* Whoever sees the pointer sees what it points to. */
			smp_store_release(&cpu->walks[side][depth], w);
		}
	}
	return true;
}

static int prepare_cpu(unsigned int number)
{
	struct dwu_cpu *cpu = per_cpu_ptr(&dwu_cpus, number);

	cpu->cache = kvzalloc_node(sizeof(*cpu->cache), GFP_KERNEL,
				   cpu_to_node(number));
	if (cpu->cache && create_walks(number))
		return 0;
	release_cpu(number);
	return -ENOMEM;
}

void dwu_counts_add(struct dwu_counts *sum, const struct dwu_counts *counts)
{
	const unsigned long *from = (const unsigned long *)counts;
	unsigned long *to = (unsigned long *)sum;

	for (unsigned int i = 0; i < sizeof(*sum) / sizeof(*to); i++)
		to[i] += READ_ONCE(from[i]);
}

void dwu_counts_sum(enum dwu_side side, struct dwu_counts *sum)
{
	unsigned int number;

	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(number) {
		const struct cpu_counts *own = per_cpu_ptr(all_counts, number);

		for (unsigned int i = 0; i < DWU_MAX_NESTING; i++)
			dwu_counts_add(sum, &own->of[side][i]);
	}
}

/* @user is NULL in a build that has no user stacks. */
int __init dwu_percpu_init(const struct dwu_walk_type *kernel,
			   const struct dwu_walk_type *user)
{
	int err;

	types[DWU_KERNEL] = kernel;
	types[DWU_USER] = user;
	nr_sides = user ? DWU_NR_SIDES : 1;

	if (user) {
		store = kvzalloc(sizeof(*store), GFP_KERNEL);
		if (!store)
			return -ENOMEM;
	}
	all_counts = alloc_percpu(struct cpu_counts);
	err = all_counts ? 0 : -ENOMEM;
	if (!err)
		err = pool_init(&regs, "dwunwind_regs", sizeof(struct dwu_regs),
				REGS_PER_WALK * nr_sides);
	for (unsigned int side = 0; !err && side < nr_sides; side++)
		err = pool_init(&frames[side], types[side]->name,
				types[side]->size, 1);
	if (!err)
		err = dwu_cpuhp_setup_prepare("dwunwind:prepare", prepare_cpu,
					      release_cpu);
	if (err < 0) {
		pools_deinit();
		return err;
	}
	hotplug_state = err;
	return 0;
}

void dwu_percpu_exit(void)
{
	cpuhp_remove_state(hotplug_state);
	pools_deinit();
}

struct dwu_store *dwu_shared_store(void)
{
	return store;
}
