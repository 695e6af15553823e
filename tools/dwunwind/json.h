/* SPDX-License-Identifier: GPL-2.0 */
/* Shorthand for json-c. A NULL @key appends to an array. */
#ifndef TOOL_JSON_H
#define TOOL_JSON_H

#include <json-c/json.h>

#include "util.h"

/* Returns @value, which @parent now owns; NULL stands for null. */
struct json_object *json_add(struct json_object *parent, const char *key,
			     struct json_object *value);
struct json_object *json_add_object(struct json_object *parent,
				    const char *key);
struct json_object *json_add_array(struct json_object *parent, const char *key);
void json_add_number(struct json_object *parent, const char *key, u64 number);
/* Goes through escape_text(), so that the result is UTF-8. NULL adds null. */
void json_add_text(struct json_object *parent, const char *key,
		   const char *text);
void json_print(struct json_object *root);

#endif /* TOOL_JSON_H */
