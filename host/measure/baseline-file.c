// SPDX-License-Identifier: MIT
#include <vpmu/core.h>
#include "base/text.h"
#include "measure/baseline-file.h"

#define VERSION_KEY "vpmu-baseline"
/* A baseline has two levels. */
#define MAX_NESTING 4

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

static bool parse_json(json_object **root, const char *text, size_t size, GError **error)
{
	g_autoptr(json_tokener) tokener = json_tokener_new_ex(MAX_NESTING);
	g_autofree char *ended = g_strndup(text, size);
	const char *start = ended + byte_order_mark_size(text, size);
	size_t line = 1;

	if (!g_utf8_validate_len(text, size, NULL))
		return fail_with(error, "it is not UTF-8 text");
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	*root = json_tokener_parse_ex(tokener, start, (int)strlen(start) + 1);
	if (json_tokener_get_error(tokener) == json_tokener_success)
		return true;
	for (size_t i = 0; i < json_tokener_get_parse_end(tokener) && start[i]; i++)
		line += start[i] == '\n';
	return fail_with(error, "line %zu is not JSON (%s)", line,
			 json_tokener_error_desc(json_tokener_get_error(tokener)));
}

/* json-c turns any larger number into INT64_MAX. */
static bool is_count(const json_object *value)
{
	return json_object_is_type(value, json_type_int) && json_object_get_int64(value) >= 0 &&
	       json_object_get_int64(value) < INT64_MAX;
}

static bool check_members(const struct baseline *baseline, GError **error)
{
	json_object_iter member;

	if (!json_object_is_type(baseline->setup, json_type_object) ||
	    !json_object_is_type(baseline->counts, json_type_object))
		return fail_with(error, "it needs the objects \"setup\" and \"counts\"");
	json_object_object_foreachC(baseline->setup, member)
		if (!json_object_is_type(member.val, json_type_string))
			return fail_with(error, "its %.256s is not a string", member.key);
	json_object_object_foreachC(baseline->counts, member)
		if (!is_count(member.val))
			return fail_with(error,
					 "its count of %.256s is not a whole number below 2^63 - 1",
					 member.key);
	return true;
}

/* Version 1 had only the flat costs, and time that follows the instructions. */
static void migrate_from_1(struct baseline *baseline)
{
	json_object *setup = baseline->setup;
	const char *penalties =
		json_object_get_string(json_object_object_get(setup, "miss-penalties"));

	baseline->had_penalties = g_strcmp0(penalties, "off");
	json_object_object_del(setup, "miss-penalties");
	json_object_object_add(setup, "core", json_object_new_string(VPMU_FLAT_CORE));
	json_object_object_add(setup, "clock", json_object_new_string("instructions"));
}

bool baseline_parse(struct baseline *baseline, const char *text, size_t size, GError **error)
{
	g_autoptr(json_object) root = NULL;
	json_object *version;

	if (size > BASELINE_MAX_SIZE)
		return fail_with(error, "it is larger than %u MB", BASELINE_MAX_SIZE >> 20);
	if (!size)
		return fail_with(error, "it is empty");
	if (!parse_json(&root, text, size, error))
		return false;
	version = json_object_object_get(root, VERSION_KEY);
	if (!is_count(version) || !json_object_get_int64(version))
		return fail_with(error, "it has no \"" VERSION_KEY "\" version");
	if (json_object_get_int64(version) > BASELINE_VERSION)
		return fail_with(error, "it has the format %s, of a newer vpmu",
				 json_object_get_string(version));
	baseline->setup = json_object_object_get(root, "setup");
	baseline->counts = json_object_object_get(root, "counts");
	if (!check_members(baseline, error))
		return false;
	baseline->had_penalties = false;
	if (json_object_get_int64(version) == 1)
		migrate_from_1(baseline);
	json_object_get(baseline->setup);
	json_object_get(baseline->counts);
	return true;
}

char *baseline_text(const struct baseline *baseline)
{
	int style =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	g_autoptr(json_object) root = json_object_new_object();

	json_object_object_add(root, VERSION_KEY, json_object_new_int(BASELINE_VERSION));
	json_object_object_add(root, "setup", json_object_get(baseline->setup));
	json_object_object_add(root, "counts", json_object_get(baseline->counts));
	return g_strconcat(json_object_to_json_string_ext(root, style), "\n", NULL);
}

void baseline_clear(struct baseline *baseline)
{
	json_object_put(baseline->setup);
	json_object_put(baseline->counts);
}

/* One that @other lacks, or NULL. */
static const char *extra_key(const json_object *object, const json_object *other)
{
	json_object_iter member;

	json_object_object_foreachC(object, member)
		if (!json_object_object_get(other, member.key))
			return member.key;
	return NULL;
}

bool baseline_fits(const struct baseline *stored, const struct baseline *run, GError **error)
{
	json_object_iter ours;
	const char *key;

	json_object_object_foreachC(run->setup, ours) {
		json_object *theirs = json_object_object_get(stored->setup, ours.key);

		if (!theirs)
			return fail_with(error, "it does not give its %s", ours.key);
		if (!json_object_equal(theirs, ours.val))
			return fail_with(error, "its %s is '%.512s', and this run's is '%.512s'",
					 ours.key, json_object_get_string(theirs),
					 json_object_get_string(ours.val));
	}
	key = extra_key(stored->setup, run->setup);
	if (key)
		return fail_with(error, "it depends on '%.256s', which is unknown here", key);
	key = extra_key(run->counts, stored->counts);
	if (key)
		return fail_with(error, "it has no count of %s", key);
	key = extra_key(stored->counts, run->counts);
	return !key || fail_with(error, "it counts %.256s, and this run does not", key);
}
