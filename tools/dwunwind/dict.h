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

/* Gives the values in turn, in no order: the first for NULL, and NULL at last. */
void *dict_next(const struct dict *dict, const void *value);

#define dict_for_each(value, dict) \
	for (value = NULL; (value = dict_next(dict, value));)

/* Frees @value. */
void dict_remove(struct dict *dict, void *value);

/* The copy of its key, with a NUL after it, that lives as long as @value. */
const char *dict_key(const void *value);

/* Returns a string that is never freed; the same one for the same bytes. */
const char *intern(const char *text, size_t length);

static inline const char *intern_text(const char *text)
{
	return intern(text, strlen(text));
}

/* The same, and frees @text, which may be NULL. */
const char *intern_taken(char *text);

#endif /* TOOL_DICT_H */
