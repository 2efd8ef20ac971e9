// SPDX-License-Identifier: MIT
#include "base/json.h"

static struct json_member member_at(struct lh_entry *entry)
{
	return entry ? (struct json_member){ lh_entry_k(entry), lh_entry_v(entry), entry } :
		       (struct json_member){ 0 };
}

struct json_member json_first_member(const json_object *object)
{
	struct lh_table *table = json_object_get_object(object);

	return member_at(table ? lh_table_head(table) : NULL);
}

struct json_member json_next_member(struct json_member member)
{
	return member_at(lh_entry_next(member.entry));
}

json_object *json_member(const json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

const char *json_text(const json_object *object, const char *key)
{
	return json_object_get_string(json_member(object, key));
}

uint64_t json_count(const json_object *object, const char *key)
{
	return json_object_get_uint64(json_member(object, key));
}

size_t json_length(const json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *json_section(json_object *object, const char *key)
{
	if (!json_member(object, key))
		json_object_object_add(object, key, json_object_new_object());
	return json_member(object, key);
}

void json_set_text(json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

void json_set_count(json_object *object, const char *key, uint64_t count)
{
	json_object_object_add(object, key, json_object_new_uint64(count));
}

char *json_pretty(json_object *value)
{
	int style =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	return g_strconcat(json_object_to_json_string_ext(value, style), "\n", NULL);
}
