// SPDX-License-Identifier: GPL-2.0
#include "naming.h"

#include <malloc.h>

#include "held.h"
#include "names/functions.h"
#include "names/names.h"
#include "output/evaluator.h"
#include "process/interp.h"

/* @interrupts has &name.interrupts for each location below @nr_done. */
struct namer {
	struct profile *profile;
	bool *interrupts;
	u32 nr_done;
};

static bool is_compiled(const struct profile *p, u32 location)
{
	return profile_kind(p, location) == CODE_NATIVE ||
	       profile_kind(p, location) == CODE_KERNEL;
}

static void check_interpreter(struct image *image, const char *name)
{
	struct dwu_interp interp;

	if (!image_find_interp(image, &interp))
		return;
	if (!interp.layout)
		complain("%s: %s", name, interp_refusal(&interp));
	else if (!tally.knows_functions)
		complain(
			"%s: %s's own functions are shown only to root, and with the module",
			name, interp.runtime->name);
}

static struct image *open_object(struct profile_object *object)
{
	struct image *image;

	if (object->kind == CODE_KERNEL) {
		object->advice =
			"run as root, with kernel.kptr_restrict below 2";
		return NULL;
	}
	image = held_image(object);
	if (!image)
		return NULL;
	object->advice =
		image->file.build_id.size ?
			"install its debug symbols, or set DEBUGINFOD_URLS" :
			"run a build that is not stripped";
	check_interpreter(image, object->name);
	if (source_lacks_split_units(image))
		complain_of_many("%s: " NO_SPLIT_UNITS, object->name);
	return image;
}

static void name_location(struct namer *n, struct image *image, u32 id)
{
	struct profile_location *location = &n->profile->locations.at[id];
	struct name name = name_unknown();
	u64 pc;

	if (profile_kind(n->profile, id) == CODE_KERNEL)
		name = name_in_kernel(location->address, location->variant);
	else if (image && image_address(image, location->address, &pc))
		name = name_in_image(image, pc, location->variant);
	location->line =
		profile_lines(n->profile, location->object, name.source);
	n->interrupts[id] = name.interrupts;
}

/* The kernel is the first object, and goes last, as its symbols stay in memory. */
static int by_object(const void *left, const void *right, void *locations)
{
	const struct profile_location *at = locations;

	return compare(at[*(const u32 *)right].object,
		       at[*(const u32 *)left].object);
}

/* One file is open at a time, so memory is needed only for the largest. */
static void name_new_locations(struct namer *n)
{
	struct profile *p = n->profile;
	u32 end = p->locations.index.end, *ids = xcalloc(end, sizeof(*ids));
	size_t count = 0;

	n->interrupts = must(realloc(n->interrupts, end + 1));
	memset(n->interrupts + n->nr_done, 0, end + 1 - n->nr_done);
	for (; n->nr_done < end; n->nr_done++)
		if (is_compiled(p, n->nr_done))
			ids[count++] = n->nr_done;
	qsort_r(ids, count, sizeof(*ids), by_object, p->locations.at);
	for (size_t i = 0; i < count;) {
		u32 object = p->locations.at[ids[i]].object;
		struct image *image = open_object(&p->objects.at[object]);

		for (; i < count && p->locations.at[ids[i]].object == object;
		     i++)
			name_location(n, image, ids[i]);
		if (image)
			image_free(image);
		malloc_trim(0);
	}
	free(ids);
}

static void name_functions(struct profile *p)
{
	set_for_each(id, &p->locations) {
		struct profile_location *location = &p->locations.at[id];
		const struct source *source;

		if (profile_kind(p, id) != CODE_INTERPRETED)
			continue;
		source = source_of_mark(location->address);
		if (!source)
			complain_of_mark();
		location->line = profile_lines(p, location->object,
					       source ?: source_of_name(NULL));
	}
}

static bool interrupts_caller(const struct namer *n, u32 id)
{
	const struct profile_node *nodes = n->profile->nodes.at;

	return n->interrupts[nodes[id].location] &&
	       is_compiled(n->profile, nodes[nodes[id].caller].location);
}

static u32 moved_caller(const struct namer *n, const u32 *moved, u32 id)
{
	return interrupts_caller(n, id) ?
		       moved[id] - 1 :
		       moved[n->profile->nodes.at[id].caller];
}

/*
 * What a signal or an interrupt has stopped was taken for a return address. In
 * other stacks it may be one, so it gets a node of its own, before its callee.
 */
static void correct_interrupted(struct namer *n)
{
	struct profile *p = n->profile;
	u32 end = p->nodes.index.end, added = 0;
	u32 *moved = xcalloc(end, sizeof(*moved));

	set_for_each(id, &p->nodes) {
		added += interrupts_caller(n, id);
		moved[id] = id + added;
	}
	p->nodes.at = must(reallocarray(p->nodes.at, end + added + 1,
					sizeof(*p->nodes.at)));
	p->nodes.index.end += added;
	for (u32 id = end; id-- > 1;) {
		struct profile_node *nodes = p->nodes.at, node = nodes[id];
		u32 caller = node.caller;

		node.caller = moved_caller(n, moved, id);
		if (interrupts_caller(n, id)) {
			struct profile_location old =
				p->locations.at[nodes[caller].location];

			nodes[node.caller] = (struct profile_node){
				moved_caller(n, moved, caller),
				profile_location(p, old.object, old.address, 1)
			};
		}
		nodes[moved[id]] = node;
	}
	free(moved);
}

static bool is_idle(const struct namer *n, u32 idle_task, u32 id)
{
	const struct profile_node *nodes = n->profile->nodes.at;

	for (; nodes[id].caller; id = nodes[id].caller)
		if (n->interrupts[nodes[id].location])
			return false;
	return nodes[id].location == idle_task;
}

void name_locations(struct tally *counted)
{
	struct profile *p = &counted->profile;
	u32 idle_task = profile_label(p, intern_text(IDLE_TASK));
	struct namer n = { p };

	set_freeze(&p->nodes);
	name_new_locations(&n);
	correct_interrupted(&n);
	name_new_locations(&n);
	set_freeze(&p->locations);
	set_for_each(id, &p->nodes) {
		if (p->nodes.at[id].weight && is_idle(&n, idle_task, id)) {
			counted->idle += p->nodes.at[id].weight;
			p->nodes.at[id].weight = 0;
		}
	}
	name_functions(p);
	profile_hide_evaluators(p);
	free(n.interrupts);
}
