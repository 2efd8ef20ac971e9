// SPDX-License-Identifier: MIT
#include <errno.h>
#include <vpmu/core.h>
#include "base/read.h"
#include "base/text.h"
#include "bench/baseline-file.h"

#define VERSION_KEY "vpmu-baseline"
#define NAMED_KEY "benchmarks"
/* The lines of a profile lie seven levels down. */
#define MAX_NESTING 10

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

static bool is_object(const json_object *value)
{
	return json_object_is_type(value, json_type_object);
}

static bool check_strings(const json_object *object, GError **error)
{
	for_each_member_of(member, object)
		if (!json_object_is_type(member.val, json_type_string))
			return fail_with(error, "its %.256s is not a string", member.key);
	return true;
}

static bool check_spread(const json_object *spread, const json_object *count)
{
	return count && json_length(spread) == 2 &&
	       is_count(json_object_array_get_idx(spread, 0)) &&
	       is_count(json_object_array_get_idx(spread, 1)) &&
	       json_object_get_int64(json_object_array_get_idx(spread, 0)) <=
		       json_object_get_int64(json_object_array_get_idx(spread, 1));
}

static bool check_entry(const json_object *entry, GError **error)
{
	const json_object *counts = json_member(entry, "counts");

	if (!is_object(json_member(entry, "setup")) || !is_object(counts))
		return fail_with(error, "it needs the objects \"setup\" and \"counts\"");
	for_each_member_of(count, counts)
		if (!is_count(count.val))
			return fail_with(error,
					 "its count of %.256s is not a whole number below 2^63 - 1",
					 count.key);
	for_each_member_of(spread, json_member(entry, "spreads"))
		if (!check_spread(spread.val, json_member(counts, spread.key)))
			return fail_with(error,
					 "its spread of %.256s is not a least and a most count",
					 spread.key);
	return check_strings(json_member(entry, "setup"), error) &&
	       check_strings(json_member(entry, "libraries"), error);
}

static bool check_entries(const json_object *root, GError **error)
{
	if (!is_object(json_member(root, NAMED_KEY)) || json_member(root, "counts"))
		return !json_member(root, NAMED_KEY) ?
			       check_entry(root, error) :
			       fail_with(error,
					 "it needs either \"counts\" or an object \"" NAMED_KEY
					 "\"");
	for_each_member_of(named, json_member(root, NAMED_KEY)) {
		if (!check_entry(named.val, error)) {
			g_prefix_error(error, "in '%.256s', ", named.key);
			return false;
		}
	}
	return true;
}

/* Version 1 had only the flat costs, and time that follows the instructions. */
static bool migrate_from_1(json_object *setup)
{
	bool had_penalties = g_strcmp0(json_text(setup, "miss-penalties"), "off");

	json_object_object_del(setup, "miss-penalties");
	json_set_text(setup, "core", VPMU_FLAT_CORE);
	json_set_text(setup, "clock", "instructions");
	return had_penalties;
}

struct baseline baseline_new(void)
{
	struct baseline baseline = { json_object_new_object(), false };

	json_set_count(baseline.root, VERSION_KEY, BASELINE_VERSION);
	return baseline;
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
	version = json_member(root, VERSION_KEY);
	if (!is_count(version) || !json_object_get_int64(version))
		return fail_with(error, "it has no \"" VERSION_KEY "\" version");
	if (json_object_get_int64(version) > BASELINE_VERSION)
		return fail_with(error, "it has the format %s, of a newer vpmu",
				 json_object_get_string(version));
	if (!check_entries(root, error))
		return false;
	baseline->had_penalties = json_object_get_int64(version) == 1 &&
				  json_member(root, "counts") &&
				  migrate_from_1(json_member(root, "setup"));
	json_set_count(root, VERSION_KEY, BASELINE_VERSION);
	baseline->root = g_steal_pointer(&root);
	return true;
}

bool baseline_read(struct baseline *baseline, const char *path, GError **error)
{
	g_autoptr(GString) text = read_at_most(path, BASELINE_MAX_SIZE + 1);
	g_autoptr(GError) cause = NULL;

	if (!text)
		return fail_with(error,
				 "cannot read the baseline '%s': %s; make one with --save-baseline",
				 path, g_strerror(errno));
	return baseline_parse(baseline, text->str, text->len, &cause) ||
	       fail_with(error, "cannot use the baseline '%s': %s; make one with --save-baseline",
			 path, cause->message);
}

void baseline_clear(struct baseline *baseline)
{
	json_object_put(baseline->root);
}

json_object *baseline_named_entries(const struct baseline *baseline)
{
	return json_member(baseline->root, NAMED_KEY);
}

json_object *baseline_entry(const struct baseline *baseline, const char *name)
{
	if (name)
		return json_member(baseline_named_entries(baseline), name);
	return json_member(baseline->root, "counts") ? baseline->root : NULL;
}

void baseline_set_entry(struct baseline *baseline, const char *name, json_object *entry)
{
	if (name) {
		json_object_object_add(json_section(baseline->root, NAMED_KEY), name,
				       json_object_get(entry));
		return;
	}
	for_each_member_of(member, entry)
		json_object_object_add(baseline->root, member.key, json_object_get(member.val));
}

char *baseline_text(const struct baseline *baseline, GError **error)
{
	g_autofree char *text = json_pretty(baseline->root);

	if (strlen(text) <= BASELINE_MAX_SIZE)
		return g_steal_pointer(&text);
	fail_with(error, "the baseline would be larger than %u MB; split the suite",
		  BASELINE_MAX_SIZE >> 20);
	return NULL;
}
