// SPDX-License-Identifier: GPL-2.0
#include "ustack/file.h"

#include <linux/hashtable.h>
#include <linux/random.h>

#include "arch_user.h"
#include "common/show.h"
#include "ustack/gfp.h"

/* Beyond this many files with no table, each new one displaces unused ones. */
#define MAX_BARE_FILES 4096
#define MAX_NAME 256

u64 dwu_tables_salt;
struct dwu_file dwu_file_uprobes = {
	.error = DWU_ERR_NO_CFI,
	.label.name = "[uprobes]",
};

DEFINE_SPINLOCK(dwu_files_lock);

/* Lookups need only RCU, so running a known program takes no global lock. */
static DEFINE_HASHTABLE(by_identity, 12);
static LIST_HEAD(files);
static unsigned int nr_bare_files;

bool dwu_vma_is_named(struct vm_area_struct *vma, const char *name)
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

/*
 * Returns the inode whose pages are mapped: not overlayfs's, but the real one.
 * Memory that is shared for writing belongs to a JIT, and counts as anonymous.
 */
struct inode *dwu_vma_inode(struct vm_area_struct *vma)
{
	if (!vma->vm_file || vma->vm_flags & VM_SHARED ||
	    !S_ISREG(file_inode(vma->vm_file)->i_mode))
		return NULL;
	return vma->vm_file->f_mapping->host;
}

static void identify_inode(struct inode *inode, struct dwu_identity *id)
{
	*id = (struct dwu_identity){
		.object = inode,
		.ino = inode->i_ino,
		.size = i_size_read(inode),
		.mtime = to_ns(inode_get_mtime(inode)),
		.ctime = to_ns(inode_get_ctime(inode)),
		.dev = inode->i_sb->s_dev,
		.generation = inode->i_generation,
	};
}

/* Leaves @id->object NULL for code that has no file. */
static void identify(struct vm_area_struct *vma, struct dwu_identity *id)
{
	struct inode *inode = dwu_vma_inode(vma);

	memset(id, 0, sizeof(*id));
	if (inode)
		identify_inode(inode, id);
	else if (dwu_vma_is_named(vma, "[vdso]"))
		id->object = dwu_arch_vdso(vma).start;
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

/*
 * Elsewhere the first write to a mapped page faults, and that sets the times.
 * Here a page that has been read is writable at once.
 */
static bool is_in_memory(const struct inode *inode)
{
	return inode && (inode->i_sb->s_magic == TMPFS_MAGIC ||
			 inode->i_sb->s_magic == HUGETLBFS_MAGIC);
}

static const char *copy_name(struct vm_area_struct *vma)
{
	const char *name;
	char *buffer;

	if (!vma->vm_file)
		return kstrdup("[vdso]", DWU_GFP);

	buffer = kmalloc(PATH_MAX, DWU_GFP);
	if (!buffer)
		return NULL;
	name = d_path(file_user_path(vma->vm_file), buffer, PATH_MAX);
	if (IS_ERR(name))
		name = "[name too long]";
	else if (strlen(name) > MAX_NAME)
		name += strlen(name) - MAX_NAME;
	name = kstrdup(name, DWU_GFP);
	kfree(buffer);
	return name;
}

static void free_file(struct rcu_head *rcu)
{
	struct dwu_file *file = container_of(rcu, struct dwu_file, rcu);

	kfree(file->label.name);
	kfree(file);
}

/* Does nothing if @file has a table or a user. */
static bool try_destroy(struct dwu_file *file)
{
	if (rcu_access_pointer(file->table) ||
	    atomic_cmpxchg(&file->users, 0, -1))
		return false;
	hash_del_rcu(&file->node);
	list_del(&file->link);
	nr_bare_files--;
	dwu_cuts_forget(&file->label);
	call_rcu(&file->rcu, free_file);
	return true;
}

static void make_room(void)
{
	for (int i = 0; i < 16 && nr_bare_files > MAX_BARE_FILES; i++) {
		struct dwu_file *oldest =
			list_first_entry(&files, struct dwu_file, link);

		if (!try_destroy(oldest))
			list_move_tail(&oldest->link, &files);
	}
}

static struct dwu_file *create(struct vm_area_struct *vma,
			       const struct dwu_identity *id)
{
	struct dwu_file *file = kzalloc(sizeof(*file), DWU_GFP);

	if (!file)
		return NULL;
	file->label.name = copy_name(vma);
	if (!file->label.name) {
		kfree(file);
		return NULL;
	}
	file->label.ino = id->ino;
	file->salt = get_random_u64();
	file->id = *id;
	file->is_private = may_change_unseen(dwu_vma_inode(vma), id->ctime);
	file->is_in_memory = is_in_memory(dwu_vma_inode(vma));
	atomic_set(&file->users, 1);
	return file;
}

static unsigned long key_of(const struct dwu_identity *id)
{
	return (unsigned long)id->object + id->ctime;
}

static bool matches(const struct dwu_file *file, const struct dwu_identity *id)
{
	return !READ_ONCE(file->is_outdated) &&
	       !memcmp(id, &file->id, sizeof(*id));
}

static struct dwu_file *find_and_hold(const struct dwu_identity *id)
{
	struct dwu_file *file;

	rcu_read_lock();
	hash_for_each_possible_rcu(by_identity, file, node, key_of(id))
		if (!file->is_private && matches(file, id) &&
		    atomic_inc_unless_negative(&file->users))
			break;
	rcu_read_unlock();
	return file;
}

/* Returns @new, or the same file if another process has added it first. */
static struct dwu_file *add(struct dwu_file *new)
{
	/* One inode can have any number of private files, so spread them. */
	unsigned long key = new->is_private ? (unsigned long)new :
					      key_of(&new->id);
	struct dwu_file *file;

	spin_lock_bh(&dwu_files_lock);
	file = find_and_hold(&new->id);
	if (!file) {
		make_room();
		hash_add_rcu(by_identity, &new->node, key);
		list_add_tail(&new->link, &files);
		nr_bare_files++;
	}
	spin_unlock_bh(&dwu_files_lock);

	if (file)
		free_file(&new->rcu);
	return file ?: new;
}

/**
 * dwu_file_get() - find or add the file that is mapped somewhere
 * @vma: the mapping, with mmap_lock held
 * @likely: the file that was there before, which the caller holds; or NULL
 *
 * Return: the file, for dwu_file_put(); NULL for anonymous code; or an error
 * pointer if memory ran out.
 */
struct dwu_file *dwu_file_get(struct vm_area_struct *vma,
			      struct dwu_file *likely)
{
	struct dwu_identity id;
	struct dwu_file *file;

	identify(vma, &id);
	if (!id.object)
		likely = dwu_vma_is_named(vma, "[uprobes]") ?
				 &dwu_file_uprobes :
				 NULL;
	if (!id.object || (likely && matches(likely, &id))) {
		dwu_file_hold(likely);
		return likely;
	}

	file = find_and_hold(&id);
	if (file)
		return file;
	file = create(vma, &id);
	if (!file)
		return ERR_PTR(-ENOMEM);
	file = add(file);
	/* Pairs with dwu_file_may_be_written(), which may have come too early. */
	smp_mb();
	if (file->is_in_memory && !file->is_private &&
	    mapping_writably_mapped(vma->vm_file->f_mapping))
		WRITE_ONCE(file->is_outdated, true);
	return file;
}

/* An unused file stays, until its room is wanted. @file may be NULL. */
void dwu_file_put(struct dwu_file *file)
{
	if (!file || atomic_add_unless(&file->users, -1, 1))
		return;
	spin_lock_bh(&dwu_files_lock);
	if (atomic_dec_and_test(&file->users) && file->charge)
		dwu_budget_release(file->charge);
	spin_unlock_bh(&dwu_files_lock);
}

/* @vma is a new mapping through which its file can be written. Never sleeps. */
void dwu_file_may_be_written(struct vm_area_struct *vma)
{
	struct inode *inode = vma->vm_file->f_mapping->host;
	struct dwu_identity id;
	struct dwu_file *file;

	if (!is_in_memory(inode))
		return;
	identify_inode(inode, &id);
	/* Pairs with dwu_file_get(). */
	smp_mb();
	rcu_read_lock();
	hash_for_each_possible_rcu(by_identity, file, node, key_of(&id))
		if (matches(file, &id))
			WRITE_ONCE(file->is_outdated, true);
	rcu_read_unlock();
}

/*
 * Gives up the files that could have been rewritten unseen while mappings were
 * not followed. @evict is called with the lock held, for those with a table.
 */
void dwu_files_outdate(void (*evict)(struct dwu_file *file))
{
	struct dwu_file *file;

	for (unsigned int i = 0; i < HASH_SIZE(by_identity); i++) {
		if (hlist_empty(&by_identity[i]))
			continue;
		spin_lock_bh(&dwu_files_lock);
		hlist_for_each_entry(file, &by_identity[i], node) {
			if (!file->is_in_memory)
				continue;
			WRITE_ONCE(file->is_outdated, true);
			WRITE_ONCE(file->error, DWU_OK);
			if (file->charge)
				evict(file);
		}
		spin_unlock_bh(&dwu_files_lock);
		cond_resched();
	}
}

/* Gives a table to a file that has none, or with NULL, takes it away. */
void dwu_file_set_table(struct dwu_file *file, const struct dwu_table *table,
			struct dwu_charge *charge)
{
	lockdep_assert_held(&dwu_files_lock);
	nr_bare_files += table ? -1 : 1;
	file->charge = charge;
	rcu_assign_pointer(file->table, table);
	/* xchg() orders the table before the salt. */
	if (xchg(&file->nr_misses, 0))
		WRITE_ONCE(dwu_tables_salt, get_random_u64());
}

/* Lets all who were refused a table try again at once. */
void dwu_files_retry(void)
{
	struct dwu_file *file;
	unsigned int bucket;

	rcu_read_lock();
	hash_for_each_rcu(by_identity, bucket, file, node)
		dwu_backoff_reset(&file->backoff);
	rcu_read_unlock();
}

void dwu_files_show(struct seq_file *out)
{
	struct dwu_file *file;
	unsigned int bucket;

	rcu_read_lock();
	hash_for_each_rcu(by_identity, bucket, file, node) {
		const struct dwu_table *table = rcu_dereference(file->table);
		enum dwu_error error = READ_ONCE(file->error);

		if (seq_has_overflowed(out))
			break;
		if (table || error)
			dwu_show_table(out, "user", file->label.name, table,
				       error);
	}
	rcu_read_unlock();
}

/* All tables and mappings are gone, and nothing adds files any more. */
void dwu_files_clear(void)
{
	struct dwu_file *file, *next;

	list_for_each_entry_safe(file, next, &files, link) {
		spin_lock_bh(&dwu_files_lock);
		try_destroy(file);
		spin_unlock_bh(&dwu_files_lock);
		cond_resched();
	}
}
