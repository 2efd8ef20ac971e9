/* SPDX-License-Identifier: MIT */
/* One row for a program to read: as separated fields, or as a JSON object. */
#ifndef CLI_FIELDS_H
#define CLI_FIELDS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* With neither, output is for people. */
struct field_format {
	const char *separator;
	bool json;
};

static inline bool is_for_programs(const struct field_format *format)
{
	return format->separator || format->json;
}

struct fields {
	const char *separator;
	GString *line;
	struct json_object *object;
	unsigned int count;
};

struct fields fields_begin(const struct field_format *format);
void fields_number(struct fields *fields, const char *key, uint64_t number);
/* The text is plain. NULL is an empty field, or JSON's null. */
void fields_text(struct fields *fields, const char *key, const char *text);
/* Only JSON has these: an object of numbers under one key. */
void fields_part(struct fields *fields, const char *key, const char *part, uint64_t number);
/* Prints the row, and releases it. */
void fields_end(struct fields *fields);

#endif
