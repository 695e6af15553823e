// SPDX-License-Identifier: GPL-2.0
#include "ustack/fetch.h"

#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/pagemap.h>
#include <linux/sizes.h>
#include <linux/uio.h>

#include "compat/compat.h"
#include "core/base.h"
#include "ustack/gfp.h"

#define ZFS_SUPER_MAGIC 0x2fc12fc1
#define MAX_BYTES SZ_512K
/* A file that keeps up this many bytes a second never uses patience up. */
#define MIN_RATE SZ_4M
#define STALLED_AFTER (DWU_PATIENCE / 2)
/* While one file is stalled, the others of its file system get only this much. */
#define SHORT_PATIENCE (HZ / 10)
#define MAX_STALLED_FETCHES 4

/**
 * struct fetch - one read; the worker and the reader each have a reference
 * @work: the worker's
 * @link: in the list of those that have not ended
 * @file: held until the read ends
 * @offset: in @file
 * @data: the worker's buffer, since the reader's may be gone when it ends
 * @began: in jiffies
 * @result: as of read(), once @ended
 * @ended: for the reader
 * @refs: see above
 */
struct fetch {
	struct work_struct work;
	struct list_head link;
	struct file *file;
	loff_t offset;
	struct kvec data;
	unsigned long began;
	ssize_t result;
	struct completion ended;
	refcount_t refs;
};

/* The lock on the module's parameters protects these two. */
static unsigned int nr_users;
static struct workqueue_struct *workers;
static LIST_HEAD(fetches);
static DEFINE_SPINLOCK(fetches_lock);

/* Is @file on FUSE or the network, where a read can stall at any user's wish? */
bool dwu_is_remote(const struct file *file)
{
	const struct super_block *sb = file->f_mapping->host->i_sb;

	switch (sb->s_magic) {
	case TMPFS_MAGIC:
	case RAMFS_MAGIC:
	case HUGETLBFS_MAGIC:
	case ZFS_SUPER_MAGIC:
		return false;
	case FUSE_SUPER_MAGIC:
		/* The hypervisor serves this one, as it serves the disks. */
		return strcmp(sb->s_type->name, "virtiofs");
	default:
		return !(sb->s_type->fs_flags & FS_REQUIRES_DEV);
	}
}

bool dwu_has_plain_pages(const struct file *file)
{
	const struct address_space *mapping = file->f_mapping;

	return mapping->a_ops->read_folio ||
	       mapping->host->i_sb->s_magic == TMPFS_MAGIC;
}

/* Returns the bytes that could be copied from the page cache: some, or none. */
size_t dwu_copy_cached(const struct file *file, loff_t offset, void *buffer,
		       size_t size)
{
	struct page *page = NULL;

	if (dwu_has_plain_pages(file))
		page = find_get_page(file->f_mapping, offset >> PAGE_SHIFT);
	if (!page)
		return 0;
	size = min_t(size_t, size, PAGE_SIZE - offset_in_page(offset));
	if (PageUptodate(page) && !PageHWPoison(page))
		memcpy_from_page(buffer, page, offset_in_page(offset), size);
	else
		size = 0;
	put_page(page);
	return size;
}

static void put(struct fetch *fetch)
{
	if (!refcount_dec_and_test(&fetch->refs))
		return;
	dwu_free(fetch->data.iov_base);
	kfree(fetch);
}

/* kernel_read(), less the events. Waiting for a fanotify daemon can deadlock. */
static void read_quietly(struct work_struct *work)
{
	struct fetch *fetch = container_of(work, struct fetch, work);
	struct iov_iter iter;
	struct kiocb kiocb;

	init_sync_kiocb(&kiocb, fetch->file);
	kiocb.ki_pos = fetch->offset;
	kiocb.ki_flags &= ~IOCB_DIRECT;
	iov_iter_kvec(&iter, READ, &fetch->data, 1, fetch->data.iov_len);
	fetch->result = fetch->file->f_op->read_iter(&kiocb, &iter);

	spin_lock(&fetches_lock);
	list_del(&fetch->link);
	spin_unlock(&fetches_lock);
	fput(fetch->file);
	complete(&fetch->ended);
	put(fetch);
}

/* How long another read of @inode is worth waiting for; 0 if it is not. */
static long worth_waiting(const struct inode *inode)
{
	unsigned int nr_neighbours = 0;
	const struct fetch *fetch;
	bool has_stalled = false;

	list_for_each_entry(fetch, &fetches, link) {
		const struct inode *other = fetch->file->f_mapping->host;

		if (other->i_sb != inode->i_sb)
			continue;
		nr_neighbours++;
		if (time_before(jiffies, fetch->began + STALLED_AFTER))
			continue;
		if (other == inode)
			return 0;
		has_stalled = true;
	}
	if (!has_stalled)
		return DWU_PATIENCE;
	return nr_neighbours < MAX_STALLED_FETCHES ? SHORT_PATIENCE : 0;
}

static ssize_t run(struct fetch *fetch, long patience)
{
	spin_lock(&fetches_lock);
	patience = min(patience, worth_waiting(fetch->file->f_mapping->host));
	if (patience) {
		get_file(fetch->file);
		refcount_inc(&fetch->refs);
		list_add_tail(&fetch->link, &fetches);
		queue_work(workers, &fetch->work);
	}
	spin_unlock(&fetches_lock);
	if (!patience ||
	    wait_for_completion_killable_timeout(&fetch->ended, patience) <= 0)
		return -ETIMEDOUT;
	return fetch->result;
}

/**
 * dwu_fetch() - read some of a file
 * @file: on a local file system
 * @offset: where
 * @buffer: for the data
 * @size: the most to read
 * @patience: %DWU_PATIENCE at a file's first read. It falls as the reader waits,
 *	and rises as data arrives.
 *
 * Return: the bytes read, or an error, which is -ETIMEDOUT for a stalled file.
 */
ssize_t dwu_fetch(struct file *file, loff_t offset, void *buffer, size_t size,
		  long *patience)
{
	struct fetch *fetch;
	ssize_t result;

	if (!file->f_op->read_iter)
		return -EINVAL;
	fetch = kmalloc(sizeof(*fetch), DWU_GFP);
	if (!fetch)
		return -ENOMEM;
	size = min_t(size_t, size, MAX_BYTES);
	*fetch = (struct fetch){
		.file = file,
		.offset = offset,
		.data = { dwu_alloc(size), size },
		.began = jiffies,
		.refs = REFCOUNT_INIT(1),
	};
	INIT_WORK(&fetch->work, read_quietly);
	init_completion(&fetch->ended);

	result = fetch->data.iov_base ? run(fetch, *patience) : -ENOMEM;
	if (result > 0) {
		memcpy(buffer, fetch->data.iov_base, result);
		*patience += result * HZ / MIN_RATE - (jiffies - fetch->began);
		*patience = clamp_t(long, *patience, 0, DWU_PATIENCE);
	}
	put(fetch);
	return result;
}

int dwu_fetch_start(void)
{
	if (!nr_users)
		workers = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND,
					  WQ_MAX_ACTIVE);
	nr_users += !!workers;
	return workers ? 0 : -ENOMEM;
}

/* The caller makes no more calls of dwu_fetch(). The last waits for the disks. */
void dwu_fetch_stop(void)
{
	if (!--nr_users)
		destroy_workqueue(workers);
}
