/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table with any bytes as keys. Its values never move. */
#ifndef TOOL_DICT_H
#define TOOL_DICT_H

#include "util.h"

/* A zeroed one is empty. */
struct dict {
	struct dict_entry **buckets;
	size_t nr_buckets;
	size_t count;
};

/* Returns the value of @key, or NULL. */
void *dict_find(const struct dict *dict, const void *key, size_t size);

/* Returns a zeroed value for @key, which @dict must not have yet. */
void *dict_add(struct dict *dict, const void *key, size_t size,
	       size_t value_size);

/* Finds a value, or adds it. */
void *dict_get(struct dict *dict, const void *key, size_t size,
	       size_t value_size);

void dict_clear(struct dict *dict);

/* The copy of its key, with a NUL after it, that lives as long as @value. */
const char *dict_key(const void *value);

/* Returns a string that is never freed; the same one for the same bytes. */
const char *intern(const char *text, size_t length);

#endif /* TOOL_DICT_H */
