/* SPDX-License-Identifier: GPL-2.0 */
/* Shorthand for json-c. A NULL @key appends to an array. */
#ifndef TOOL_JSON_H
#define TOOL_JSON_H

#include <json-c/json.h>

#include "util.h"

/* Returns @value, which @parent now owns; NULL stands for null. */
json_object *json_add(json_object *parent, const char *key, json_object *value);
json_object *json_add_object(json_object *parent, const char *key);
json_object *json_add_array(json_object *parent, const char *key);
void json_add_number(json_object *parent, const char *key, u64 number);
/* Goes through escape_text(), so that the result is UTF-8. NULL adds null. */
void json_add_text(json_object *parent, const char *key, const char *text);
void json_print(json_object *root);

#endif /* TOOL_JSON_H */
