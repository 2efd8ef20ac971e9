// SPDX-License-Identifier: MIT
/* Reads a core's file, and holds those that are built in. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/util.h"
#include "timing/core.h"
#include "uarch/changes.h"

#define FORMAT "1"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct {
	const char *name, *text;
} built_in[] = {
/* The build makes these rows from the files in vpmu/cores/. */
#include "built-in-cores.inc"
};

/* The keys that are not settings. Their lines follow those of the settings. */
enum {
	KEY_FORMAT = MAX_SETTINGS,
	KEY_BASE,
	KEY_DESCRIPTION,
	KEY_CHECKED,
	KEYS
};

struct line {
	unsigned int number; /* 0 if the file lacks the key */
	const char *value;
};

const char *vpmu_core_name_at(size_t index)
{
	return index < ARRAY_SIZE(built_in) ? built_in[index].name : NULL;
}

const char *vpmu_core_file(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(built_in); i++) {
		if (same_name(built_in[i].name, name))
			return built_in[i].text;
	}
	return NULL;
}

static int find_key(const char *key)
{
	static const char *const others[] = { "format", "base", "description", "checked" };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (same_name(others[i], key))
			return KEY_FORMAT + (int)i;
	}
	return settings_find(key);
}

static bool refuse_at(struct vpmu_error *error, unsigned int number)
{
	struct vpmu_error cause;

	if (!error)
		return false;
	cause = *error;
	return refuse(error, "line %u: %s", number, cause.message);
}

static bool note_line(struct line lines[KEYS], unsigned int number, char *text,
		      struct vpmu_error *error)
{
	char *value;
	int key;

	text[strcspn(text, "#")] = '\0';
	value = strchr(text, '=');
	if (!value)
		return !*trimmed(text) || refuse(error, "write KEY = VALUE");
	*value++ = '\0';
	key = find_key(trimmed(text));
	if (key < 0)
		return refuse(error, "a core has no '%.40s'", trimmed(text));
	if (lines[key].number)
		return refuse(error, "line %u has %s already", lines[key].number, trimmed(text));
	lines[key] = (struct line){ number, trimmed(value) };
	return true;
}

/* Cuts up @text, into which the values then point. */
static bool find_lines(struct line lines[KEYS], char *text, struct vpmu_error *error)
{
	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	for (unsigned int number = 1; *text; number++) {
		char *end = text + strcspn(text, "\r\n");
		char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');

		*end = '\0';
		if (!note_line(lines, number, text, error))
			return refuse_at(error, number);
		text = next;
	}
	return true;
}

/* NOLINTBEGIN(misc-no-recursion): a base is built in, and those end in one that has none. */
static bool take_base(struct vpmu_core *core, const struct line *line, struct vpmu_error *error)
{
	const char *text = vpmu_core_file(line->value);
	struct vpmu_core *base;

	if (!text)
		return refuse(error, "line %u: no core is called '%.40s'", line->number,
			      line->value);
	base = vpmu_core_new(text, strlen(text), error);
	if (base)
		core->settings = base->settings;
	vpmu_core_free(base);
	return base;
}

static bool take_text(char *text, const struct line *line, const char *otherwise,
		      struct vpmu_error *error)
{
	return snprintf(text, CORE_TEXT_SIZE, "%s", line->number ? line->value : otherwise) <
		       CORE_TEXT_SIZE ||
	       refuse(error, "line %u: its text is longer than %d bytes", line->number,
		      CORE_TEXT_SIZE - 1);
}

/* No setting has a default, so that a file which was cut short never passes for another core. */
static bool take_lines(struct vpmu_core *core, const struct line lines[KEYS],
		       struct vpmu_error *error)
{
	bool has_base = lines[KEY_BASE].number;

	if (has_base && !take_base(core, &lines[KEY_BASE], error))
		return false;
	for (size_t i = 0; vpmu_core_key(i); i++) {
		if (!lines[i].number && !has_base)
			return refuse(error, "it lacks %s; add that, or a base to take it from",
				      vpmu_core_key(i));
		if (lines[i].number &&
		    !settings_set(&core->settings, i, lines[i].value, has_base, error))
			return refuse_at(error, lines[i].number);
	}
	return settings_check(&core->settings, error) &&
	       take_text(core->description, &lines[KEY_DESCRIPTION], "", error) &&
	       take_text(core->checked, &lines[KEY_CHECKED], "no", error);
}

static bool is_text(const char *text, size_t size, struct vpmu_error *error)
{
	for (size_t i = 0; i < size; i++) {
		if (((unsigned char)text[i] < ' ' && !(text[i] && strchr("\t\r\n", text[i]))) ||
		    text[i] == '\x7f')
			return refuse(error,
				      "byte %zu is a control character; save it as UTF-8 text",
				      i + 1);
	}
	return true;
}

static bool read_core(struct vpmu_core *core, char *text, struct vpmu_error *error)
{
	struct line lines[KEYS] = { 0 };
	const struct line *format = &lines[KEY_FORMAT];
	bool found = find_lines(lines, text, error);

	/* A later format explains any key that is unknown. */
	if (format->number && strcmp(format->value, FORMAT) != 0)
		return refuse(error, "it has format '%.10s', and this vpmu reads format " FORMAT,
			      format->value);
	if (found && !format->number)
		return refuse(error, "it lacks the line 'format = " FORMAT "'");
	return found && take_lines(core, lines, error);
}

struct vpmu_core *vpmu_core_new(const char *text, size_t size, struct vpmu_error *error)
{
	struct vpmu_core *core;
	char *copy;
	bool valid;

	if (size > VPMU_MAX_CORE_FILE_SIZE) {
		refuse(error, "it is longer than %d bytes", VPMU_MAX_CORE_FILE_SIZE);
		return NULL;
	}
	if (!is_text(text, size, error))
		return NULL;
	core = calloc(1, sizeof(*core));
	copy = calloc(1, size + 1);
	valid = core && copy ? read_core(core, size ? memcpy(copy, text, size) : copy, error) :
			       refuse(error, "out of memory");
	free(copy);
	if (valid)
		return core;
	free(core);
	return NULL;
}
/* NOLINTEND(misc-no-recursion) */
