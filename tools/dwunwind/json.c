// SPDX-License-Identifier: GPL-2.0
#include "json.h"

json_object *json_add(json_object *parent, const char *key, json_object *value)
{
	if (key ? json_object_object_add(parent, key, value) :
		  json_object_array_add(parent, value))
		die("out of memory");
	return value;
}

json_object *json_add_object(json_object *parent, const char *key)
{
	return json_add(parent, key, must(json_object_new_object()));
}

json_object *json_add_array(json_object *parent, const char *key)
{
	return json_add(parent, key, must(json_object_new_array()));
}

void json_add_number(json_object *parent, const char *key, u64 number)
{
	json_add(parent, key, must(json_object_new_uint64(number)));
}

void json_add_text(json_object *parent, const char *key, const char *text)
{
	char *escaped = text ? escape_text(text) : NULL;

	json_add(parent, key,
		 text ? must(json_object_new_string(escaped)) : NULL);
	free(escaped);
}

void json_print(json_object *root)
{
	int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
		    JSON_C_TO_STRING_NOSLASHESCAPE;

	puts(must((char *)json_object_to_json_string_ext(root, flags)));
}
