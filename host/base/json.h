/* SPDX-License-Identifier: MIT */
/* Shorthand for json-c. */
#ifndef BASE_JSON_H
#define BASE_JSON_H

#include <glib.h>
#include <json.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Over nothing, if it is no object. @member has the key and the val. */
#define for_each_member_of(member, object)                                        \
	for (struct json_member member = json_first_member(object); (member).key; \
	     (member) = json_next_member(member))

struct json_member {
	const char *key;
	json_object *val;
	struct lh_entry *entry;
};

struct json_member json_first_member(const json_object *object);
struct json_member json_next_member(struct json_member member);

/* These give NULL or 0 if there is no such member, or no such object. */
json_object *json_member(const json_object *object, const char *key);
const char *json_text(const json_object *object, const char *key);
uint64_t json_count(const json_object *object, const char *key);
size_t json_length(const json_object *array);

/* Finds or adds a member that is an object. */
json_object *json_section(json_object *object, const char *key);
void json_set_text(json_object *object, const char *key, const char *text);
void json_set_count(json_object *object, const char *key, uint64_t count);

/* Indented, and with a newline at the end. */
char *json_pretty(json_object *value);

#endif
