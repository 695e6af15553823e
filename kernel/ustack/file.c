// SPDX-License-Identifier: GPL-2.0
#include "ustack/file.h"

#include "arch_user.h"
#include "common/show.h"
#include "ustack/account.h"

/* Beyond this many files, each new one displaces unused ones. */
#define MAX_IDLE_FILES 4096
#define MAX_NAME 256

#define NO_FILE(label)                                 \
	{                                              \
		.error = DWU_ERR_NO_CFI, .name = label \
	}

struct dwu_file dwu_file_anon = NO_FILE("[anon]");
struct dwu_file dwu_file_uprobes = NO_FILE("[uprobes]");
struct dwu_file dwu_file_unmapped = NO_FILE("[unmapped]");
struct dwu_file dwu_file_unlisted = NO_FILE(
	"[over the limit of " __stringify(DWU_MAX_MAPPINGS) " mappings]");

DEFINE_MUTEX(dwu_files_lock);
LIST_HEAD(dwu_files);

static struct rb_root tree;
static unsigned int nr_files;

static int compare(const void *id, const struct rb_node *node)
{
	return memcmp(id, &rb_entry(node, struct dwu_file, node)->id,
		      sizeof(struct dwu_identity));
}

static bool less(struct rb_node *a, const struct rb_node *b)
{
	return compare(&rb_entry(a, struct dwu_file, node)->id, b) < 0;
}

static bool is_named(struct vm_area_struct *vma, const char *name)
{
	const char *own = vma->vm_ops && vma->vm_ops->name ?
				  vma->vm_ops->name(vma) :
				  NULL;

	return own && !strcmp(own, name);
}

static s64 to_ns(struct timespec64 time)
{
	return (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/* Returns the inode whose pages are mapped: not overlayfs's, but the real one. */
static struct inode *inode_of(struct vm_area_struct *vma)
{
	if (!vma->vm_file || !S_ISREG(file_inode(vma->vm_file)->i_mode))
		return NULL;
	return vma->vm_file->f_mapping->host;
}

/* Leaves @id->object NULL for code that has no file. */
static void identify(struct vm_area_struct *vma, struct dwu_identity *id)
{
	struct inode *inode = inode_of(vma);

	memset(id, 0, sizeof(*id));
	if (!inode) {
		if (is_named(vma, "[vdso]"))
			id->object = dwu_arch_vdso(vma).start;
		return;
	}
	id->object = inode;
	id->ino = inode->i_ino;
	id->size = i_size_read(inode);
	id->mtime = to_ns(inode_get_mtime(inode));
	id->ctime = to_ns(inode_get_ctime(inode));
	id->dev = inode->i_sb->s_dev;
	id->generation = inode->i_generation;
}

/* Does @vma map this very version of @file? */
bool dwu_file_is_in(const struct dwu_file *file, struct vm_area_struct *vma)
{
	struct dwu_identity id;

	identify(vma, &id);
	return !memcmp(&id, &file->id, sizeof(id));
}

/*
 * A file that changed within this tick of the clock, or that someone can write
 * to through a mapping, may change again and keep its times.
 */
static bool may_change_unseen(struct inode *inode, s64 ctime)
{
	return inode && (mapping_writably_mapped(inode->i_mapping) ||
			 (u64)ctime - to_ns(current_time(inode)) <= TICK_NSEC);
}

static const char *copy_name(struct vm_area_struct *vma)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_NOWARN;
	const char *name;
	char *buffer;

	if (!vma->vm_file)
		return kstrdup("[vdso]", gfp);

	buffer = kmalloc(PATH_MAX, gfp);
	if (!buffer)
		return NULL;
	name = d_path(file_user_path(vma->vm_file), buffer, PATH_MAX);
	if (IS_ERR(name))
		name = "[name too long]";
	else if (strlen(name) > MAX_NAME)
		name += strlen(name) - MAX_NAME;
	name = kstrdup(name, gfp);
	kfree(buffer);
	return name;
}

static void free_file(struct dwu_file *file)
{
	kfree(file->name);
	kfree(file);
}

/* @file is unused. */
void dwu_file_destroy(struct dwu_file *file)
{
	lockdep_assert_held(&dwu_files_lock);
	if (!RB_EMPTY_NODE(&file->node))
		rb_erase(&file->node, &tree);
	list_del(&file->lru);
	nr_files--;
	dwu_table_free(dwu_account_detach(file));
	free_file(file);
}

static void make_room(void)
{
	for (int tries = 0; tries < 8 && nr_files > MAX_IDLE_FILES; tries++) {
		struct dwu_file *oldest =
			list_first_entry(&dwu_files, struct dwu_file, lru);

		if (dwu_file_is_unused(oldest))
			dwu_file_destroy(oldest);
		else
			list_move_tail(&oldest->lru, &dwu_files);
	}
}

static struct dwu_file *create(struct vm_area_struct *vma,
			       const struct dwu_identity *id)
{
	struct dwu_file *file;

	file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!file)
		return NULL;
	file->name = copy_name(vma);
	if (!file->name) {
		kfree(file);
		return NULL;
	}
	file->id = *id;
	file->retry_at = jiffies;
	RB_CLEAR_NODE(&file->node);
	return file;
}

/* Holds the file that has @id. If there is none, that is @new, unless NULL. */
static struct dwu_file *find_or_add(const struct dwu_identity *id,
				    struct dwu_file *new, bool share)
{
	struct dwu_file *file = new;
	struct rb_node *node;

	mutex_lock(&dwu_files_lock);
	node = rb_find(id, &tree, compare);
	if (node) {
		file = rb_entry(node, struct dwu_file, node);
		list_move_tail(&file->lru, &dwu_files);
	} else if (new) {
		make_room();
		if (share)
			rb_add(&new->node, &tree, less);
		list_add_tail(&new->lru, &dwu_files);
		nr_files++;
	}
	if (file)
		dwu_file_hold(file);
	mutex_unlock(&dwu_files_lock);
	return file;
}

/* Returns what @vma maps, for dwu_file_put(); or NULL if memory ran out. */
struct dwu_file *dwu_file_get(struct vm_area_struct *vma)
{
	struct dwu_identity id;
	struct dwu_file *file, *new;

	identify(vma, &id);
	if (!id.object) {
		file = is_named(vma, "[uprobes]") ? &dwu_file_uprobes :
						    &dwu_file_anon;
		dwu_file_hold(file);
		return file;
	}

	file = find_or_add(&id, NULL, false);
	if (file)
		return file;

	/* Not under the lock: a cgroup at its limit can stall an allocation. */
	new = create(vma, &id);
	if (!new)
		return NULL;
	file = find_or_add(&id, new,
			   !may_change_unseen(inode_of(vma), id.ctime));
	if (file != new)
		free_file(new);
	return file;
}

/* A new place wears the rarest one down, so that only common places last. */
void dwu_file_note_cut(struct dwu_file *file, u32 offset, enum dwu_end reason)
{
	struct dwu_cut *rarest = file->cuts, *cut;
	u32 count;

	for (cut = file->cuts; cut < file->cuts + DWU_CUTS_PER_FILE; cut++) {
		count = READ_ONCE(cut->count);
		if (READ_ONCE(cut->offset) == offset &&
		    READ_ONCE(cut->reason) == reason) {
			WRITE_ONCE(cut->count, count + 1 ?: count);
			return;
		}
		if (count < READ_ONCE(rarest->count))
			rarest = cut;
	}

	count = READ_ONCE(rarest->count);
	if (count <= 1) {
		WRITE_ONCE(rarest->offset, offset);
		WRITE_ONCE(rarest->reason, reason);
	}
	WRITE_ONCE(rarest->count, count <= 1 ? 1 : count - 1);
}

static void show_cuts(struct seq_file *out, const struct dwu_file *file)
{
	for (unsigned int i = 0; i < DWU_CUTS_PER_FILE; i++) {
		/* A torn copy pairs a place with its rival's count, no worse. */
		struct dwu_cut cut = data_race(file->cuts[i]);

		if (!cut.count)
			continue;
		seq_printf(out, "cut %s %u %u", dwu_end_name(cut.reason),
			   cut.offset, cut.count);
		dwu_show_name(out, file->name);
	}
}

void dwu_files_show(struct seq_file *out)
{
	struct dwu_file *file;

	mutex_lock(&dwu_files_lock);
	dwu_account_show(out);
	list_for_each_entry(file, &dwu_files, lru) {
		const struct dwu_table *table = dwu_file_table(file);

		if (table || file->error)
			dwu_show_table(out, "user", file->name, table,
				       file->error);
		show_cuts(out, file);
		if (seq_has_overflowed(out))
			break;
	}
	mutex_unlock(&dwu_files_lock);

	show_cuts(out, &dwu_file_anon);
	show_cuts(out, &dwu_file_uprobes);
	show_cuts(out, &dwu_file_unmapped);
	show_cuts(out, &dwu_file_unlisted);
}

/* All snapshots are gone, and RCU has finished with them. */
void dwu_files_clear(void)
{
	struct dwu_file *file, *next;

	mutex_lock(&dwu_files_lock);
	list_for_each_entry_safe(file, next, &dwu_files, lru)
		dwu_file_destroy(file);
	mutex_unlock(&dwu_files_lock);
}
