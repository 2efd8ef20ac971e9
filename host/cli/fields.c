// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <json.h>
#include <stdio.h>
#include "base/text.h"
#include "cli/fields.h"

struct fields fields_begin(const struct field_format *format)
{
	return format->json ? (struct fields){ .object = json_object_new_object() } :
			      (struct fields){ .separator = format->separator,
					       .line = g_string_new(NULL) };
}

static GString *next_field(struct fields *fields)
{
	return g_string_append(fields->line, fields->count++ ? fields->separator : "");
}

void fields_number(struct fields *fields, const char *key, uint64_t number)
{
	if (fields->object)
		json_object_object_add(fields->object, key, json_object_new_uint64(number));
	else
		g_string_append_printf(next_field(fields), "%" PRIu64, number);
}

void fields_text(struct fields *fields, const char *key, const char *text)
{
	if (fields->object)
		json_object_object_add(fields->object, key,
				       text ? json_object_new_string(text) : NULL);
	else
		csv_append(next_field(fields), fields->separator, text ?: "");
}

void fields_part(struct fields *fields, const char *key, const char *part, uint64_t number)
{
	json_object *parts;

	if (!fields->object)
		return;
	if (!json_object_object_get_ex(fields->object, key, &parts)) {
		parts = json_object_new_object();
		json_object_object_add(fields->object, key, parts);
	}
	json_object_object_add(parts, part, json_object_new_uint64(number));
}

void fields_end(struct fields *fields)
{
	puts(fields->object ? json_object_to_json_string(fields->object) : fields->line->str);
	json_object_put(fields->object);
	if (fields->line)
		g_string_free(fields->line, TRUE);
}
