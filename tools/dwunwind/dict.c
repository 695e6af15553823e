// SPDX-License-Identifier: GPL-2.0
#include "dict.h"

#include <sys/auxv.h>

#include "hash.h"

u64 hash_seed;

static __attribute__((constructor)) void seed_hashes(void)
{
	memcpy(&hash_seed, (void *)getauxval(AT_RANDOM), sizeof(hash_seed));
}

/* The key follows the value. */
struct dict_entry {
	struct dict_entry *next;
	u64 hash;
	const char *key;
	size_t size;
	u64 value[];
};

static struct dict_entry **bucket(const struct dict *dict, u64 hash)
{
	return &dict->buckets[hash & (dict->nr_buckets - 1)];
}

void *dict_find(const struct dict *dict, const void *key, size_t size)
{
	u64 hash = hash_bytes(key, size);

	if (!dict->count)
		return NULL;
	for (struct dict_entry *e = *bucket(dict, hash); e; e = e->next)
		if (e->hash == hash && e->size == size &&
		    !memcmp(e->key, key, size))
			return e->value;
	return NULL;
}

static void link_entry(struct dict *dict, struct dict_entry *entry)
{
	entry->next = *bucket(dict, entry->hash);
	*bucket(dict, entry->hash) = entry;
}

static void grow(struct dict *dict)
{
	struct dict old = *dict;

	dict->nr_buckets = 4 * old.nr_buckets ?: 16;
	dict->buckets = xcalloc(dict->nr_buckets, sizeof(*dict->buckets));
	for (size_t i = 0; i < old.nr_buckets; i++) {
		for (struct dict_entry *e = old.buckets[i], *next; e;
		     e = next) {
			next = e->next;
			link_entry(dict, e);
		}
	}
	free(old.buckets);
}

void *dict_add(struct dict *dict, const void *key, size_t size,
	       size_t value_size)
{
	struct dict_entry *entry =
		xcalloc(1, sizeof(*entry) + value_size + size + 1);

	entry->hash = hash_bytes(key, size);
	entry->key = memcpy((char *)entry->value + value_size, key, size);
	entry->size = size;
	if (dict->count++ == dict->nr_buckets)
		grow(dict);
	link_entry(dict, entry);
	return entry->value;
}

void *dict_get(struct dict *dict, const void *key, size_t size,
	       size_t value_size)
{
	return dict_find(dict, key, size) ?:
					    dict_add(dict, key, size, value_size);
}

void dict_clear(struct dict *dict)
{
	for (size_t i = 0; i < dict->nr_buckets; i++) {
		for (struct dict_entry *e = dict->buckets[i], *next; e;
		     e = next) {
			next = e->next;
			free(e);
		}
	}
	free(dict->buckets);
	*dict = (struct dict){};
}

void *dict_next(const struct dict *dict, const void *value)
{
	struct dict_entry *e = NULL;
	size_t i = 0;

	if (value) {
		e = container_of(value, struct dict_entry, value);
		i = bucket(dict, e->hash) - dict->buckets + 1;
		e = e->next;
	}
	while (!e && i < dict->nr_buckets)
		e = dict->buckets[i++];
	return e ? e->value : NULL;
}

void dict_remove(struct dict *dict, void *value)
{
	struct dict_entry *entry =
		container_of(value, struct dict_entry, value);
	struct dict_entry **link = bucket(dict, entry->hash);

	while (*link != entry)
		link = &(*link)->next;
	*link = entry->next;
	dict->count--;
	free(entry);
}

const char *dict_key(const void *value)
{
	return container_of(value, struct dict_entry, value)->key;
}

const char *intern(const char *text, size_t length)
{
	static struct dict strings;

	return dict_key(dict_get(&strings, text, length, 0));
}

const char *intern_taken(char *text)
{
	const char *kept = text ? intern_text(text) : NULL;

	free(text);
	return kept;
}
