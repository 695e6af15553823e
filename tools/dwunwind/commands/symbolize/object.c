// SPDX-License-Identifier: GPL-2.0
#include "object.h"

#include "file/debugfile.h"
#include "names/kernel.h"

/* A recording can have any number of processes; old ones are forgotten. */
#define MAX_PLACEMENTS 512

static struct object **given;
static size_t nr_given;

static enum object_kind kind_of(const char *name)
{
	/* What perf calls code that has no file */
	static const char *const fileless[] = { "[JIT]", "[guest", "[bpf]",
						"bpf_", "[__builtin__" };
	const char *ko = strstr(basename(name), ".ko");

	for (size_t i = 0; i < ARRAY_SIZE(fileless); i++)
		if (starts_with(name, fileless[i]))
			return OBJECT_ANONYMOUS;
	if (is_anonymous(name) ||
	    (starts_with(name, "/tmp/perf-") && strstr(name, ".map")))
		return OBJECT_ANONYMOUS;
	if (starts_with(name, "[kernel") || !strcmp(name, "/proc/kcore") ||
	    starts_with(basename(name), "vmlinux"))
		return OBJECT_KERNEL;
	if (*name == '[' || (ko && (!ko[3] || ko[3] == '.')))
		return OBJECT_MODULE;
	return OBJECT_USER;
}

static bool stands_for(const struct object *file, const struct object *object)
{
	const char *a = basename(file->name), *b = basename(object->name);
	char *first, *second;
	bool same;

	if (file->kind != object->kind)
		return false;
	if (object->id.size)
		return build_id_equal(&object->id, &file->image->file.build_id);
	if (object->kind == OBJECT_KERNEL)
		return true;
	if (object->kind == OBJECT_USER)
		return starts_with(b, a) &&
		       (!b[strlen(a)] || !strcmp(b + strlen(a), DELETED));
	first = module_name(file->name);
	second = module_name(object->name);
	same = !strcmp(first, second);
	free(first);
	free(second);
	return same;
}

static const struct object *given_for(const struct object *object)
{
	for (size_t i = 0; i < nr_given; i++)
		if (stands_for(given[i], object))
			return given[i];
	return NULL;
}

struct object *object_get(const char *name)
{
	static struct dict objects;
	size_t length = strlen(name);
	struct object *object =
		dict_get(&objects, name, length, sizeof(*object));

	if (!object->name) {
		object->name = intern(name, length);
		object->kind = kind_of(name);
		object->certain = given_for(object);
	}
	return object;
}

static struct object *get_certain(const struct object *name, const void *tag)
{
	static struct dict objects;
	const void *key[] = { name, tag };
	struct object *object =
		dict_get(&objects, key, sizeof(key), sizeof(*object));

	object->name = name->name;
	object->kind = name->kind;
	object->certain = true;
	return object;
}

struct object *object_get_build(const struct object *name,
				const struct build_id *id)
{
	struct object *object =
		get_certain(name, intern(id->hex, 2 * id->size));

	object->id = *id;
	return object;
}

struct object *object_get_mapped(struct object *name,
				 const struct process *process,
				 const struct mapping *mapping)
{
	/* A file from the command line may have more to say than the original. */
	struct image *image = name->certain ? NULL :
					      process_image(process, mapping);
	struct object *object;

	if (!image)
		return name;
	object = get_certain(name, image);
	object->image = image;
	object->opened = true;
	return object;
}

void object_try_process(struct object *build, const struct process *process)
{
	const struct mapping *mapping =
		process_mapping_named(process, build->name);
	struct image *image;

	if (!mapping || given_for(build))
		return;
	image = process_image(process, mapping);
	if (image && build_id_equal(&build->id, &image->file.build_id)) {
		build->image = image;
		build->opened = true;
	}
}

void object_add_file(const char *path)
{
	struct object *object = object_get(path);
	struct elf_file file;

	if (!elf_file_open(&file, path))
		die("%s: %s", path, file.error);
	object->kind = elf_file_is_vmlinux(&file)   ? OBJECT_KERNEL :
		       file.header.e_type == ET_REL ? OBJECT_MODULE :
						      OBJECT_USER;
	object->image = image_new(&file);
	object->opened = true;
	object->certain = true;
	*array_add(given, nr_given) = object;
}

struct object *object_given(size_t index)
{
	return index < nr_given ? given[index] : NULL;
}

static const struct build_id *recorded_id(const struct object *object)
{
	return object->build ? &object->build->id : NULL;
}

/* What a recording says of its kernel comes before the first sample. */
bool object_kernel_is_running(void)
{
	static int running = -1;
	const struct object *kernel, *file;

	if (running >= 0)
		return running;
	kernel = object_get(KERNEL_OBJECT);
	file = given_for(kernel);
	running = kernel_is_running(file ? &file->image->file.build_id :
					   recorded_id(kernel));
	return running;
}

static struct image *open_image(struct object *object)
{
	const struct object *stand_in = given_for(object);
	static struct image *kernel;
	struct elf_file file;

	if (stand_in)
		return stand_in->image;
	if (object->kind == OBJECT_ANONYMOUS)
		return NULL;
	if (object->kind == OBJECT_MODULE)
		return kernel_open(object->name, true, recorded_id(object));
	/* perf has several names for the kernel, such as one for its init text. */
	if (object->kind == OBJECT_KERNEL) {
		kernel = kernel ?:
				  kernel_open(object->name, false,
					      recorded_id(object));
		return kernel;
	}

	if (object->id.size) {
		if (program_open(object->name, &object->id, &file))
			return image_new(&file);
		complain_of_many(
			"%s: no file here has the recorded build ID %s, so its frames are left as they are; name a copy with --file, or set DEBUGINFOD_URLS",
			object->name, object->id.hex);
		return NULL;
	}
	if (elf_file_open(&file, object->name))
		return image_new(&file);
	if (strstr(object->name, DELETED))
		complain_of_many(
			"%s: the file is gone, so no lines; name a copy with --file",
			object->name);
	else
		complain_of_many("%s: %s, or name a copy with --file",
				 object->name, file.error);
	return NULL;
}

struct image *object_image(struct object *object)
{
	if (!object->opened) {
		object->image = open_image(object);
		object->opened = true;
	}
	return object->image;
}

void object_note(struct object *object, enum object_note note)
{
	const char *name = object->image ? object->image->file.path :
					   object->name;

	if (object->notes & note)
		return;
	object->notes |= note;
	if (note == NOTE_NO_DWARF)
		complain_of_many(
			"%s: no debug information, so no lines; build it with -g, or install its debug package",
			name);
	else if (note == NOTE_NO_SPLIT)
		complain_of_many("%s: " NO_SPLIT_UNITS, name);
	else if (note == NOTE_NO_MATCH)
		complain_of_many(
			"%s: some frames do not match this file, and are left as they are; if it has changed, name the old one with --file",
			name);
	else if (note == NOTE_UNCERTAIN)
		complain_of_many(
			"%s: another file may have had this path, so unnamed frames are left as they are; record with --buildid-mmap and add --show-mmap-events to perf script, or name the file with --file",
			object->name);
	else if (object->kind == OBJECT_USER)
		complain_of_many(
			"%s: where it was loaded is not known, so some frames are left as they are; add --show-mmap-events to perf script",
			name);
	else
		complain_of_many(
			"kernel addresses are hidden, or from another boot, so some frames are left as they are; record and read as root, with kernel.kptr_restrict below 2");
}

static const struct placement *placement_of(const struct object *object,
					    u64 address)
{
	for (size_t i = object->nr_placements; i--;)
		if (address >= object->placements[i].start &&
		    address <= object->placements[i].end)
			return &object->placements[i];
	return NULL;
}

bool object_translate(const struct object *object, const struct frame *frame,
		      u64 *pc)
{
	const struct placement *p;

	if (frame->in_mapping)
		return image_address(object->image, frame->mapped_offset, pc);
	p = placement_of(object, frame->address);
	if (!p)
		return false;
	*pc = frame->address - p->bias;
	return !p->to_offset || image_address(object->image, *pc, pc);
}

void object_place(struct object *object, struct placement placement)
{
	const size_t half = MAX_PLACEMENTS / 2;

	if (object->nr_placements == MAX_PLACEMENTS) {
		memcpy(object->placements, object->placements + half,
		       half * sizeof(placement));
		object->nr_placements = half;
	}
	*array_add(object->placements, object->nr_placements) = placement;
}
