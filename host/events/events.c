// SPDX-License-Identifier: MIT
#include <vpmu/code.h>
#include "events/event-spelling.h"
#include "events/events.h"
#include "events/library.h"
#include "events/perf-names.h"

void events_init(const struct vpmu_model *model)
{
	library_init(vpmu_model_info(model)->name);
}

static const struct vpmu_format_info *code_format(void)
{
	return vpmu_model_format(library_model());
}

static bool same(const char *a, const char *b)
{
	return b && !g_ascii_strcasecmp(a, b);
}

const struct vpmu_event_info *event_entry(const struct event *event)
{
	const struct vpmu_event_info *entry;

	for (size_t i = 0; (entry = vpmu_model_event(library_model(), i)); i++)
		if (entry->code == event->code)
			break;
	return entry;
}

static void set_code(struct event *event, uint64_t code)
{
	event->code = code;
	vpmu_model_decode(library_model(), code, 0, &event->sum, NULL);
}

static bool set_second_code(struct event *event, uint64_t config1, GError **error)
{
	struct vpmu_error problem;

	event->config1 = config1;
	return vpmu_model_decode(library_model(), event->code, config1, &event->sum, &problem) ||
	       fail_with(error,
			 "bad second code %#" G_GINT64_MODIFIER
			 "x in '%s' on %s, as %s; see 'vpmu list events -v'",
			 config1, event->name, vpmu_model_info(library_model())->name,
			 problem.message);
}

static void set_select(struct event *event, uint64_t select)
{
	const struct vpmu_format_info *format = code_format();

	set_code(event,
		 select & ~(format->user_bits | format->kernel_bits | format->other_control_bits));
}

/* Linux has a fixed counter count reference cycles, if there is one for them. */
static bool find_fixed_ref_cycles(struct event *event)
{
	const struct vpmu_model_info *info = vpmu_model_info(library_model());
	struct vpmu_sum sum;

	for (unsigned int i = 0; info->fixed_codes && i < info->fixed_counters; i++) {
		vpmu_model_decode(library_model(), info->fixed_codes[i], 0, &sum, NULL);
		if (vpmu_sum_as_set(&sum) == VPMU_EVENT_BIT(VPMU_EVENT_REF_CYCLES)) {
			set_code(event, info->fixed_codes[i]);
			return true;
		}
	}
	return false;
}

static bool find_in_model(struct event *event, const char *name)
{
	const struct vpmu_event_info *entry;

	for (size_t i = 0; (entry = vpmu_model_event(library_model(), i)); i++) {
		if (same(name, entry->alias) || same(name, entry->name)) {
			set_code(event, entry->code);
			return true;
		}
	}
	return false;
}

/* The host counts these by their meaning, whether or not the guest's PMU has them. */
static bool find_generic(struct event *event, const char *name)
{
	if (perf_meaning(library_model(), name, &event->sum.set))
		return true;
	for (int number = 0; number < VPMU_EVENT_LIMIT; number++)
		if (same(name, vpmu_event_name(number)))
			return vpmu_sum_add(&event->sum, number, 1);
	return false;
}

static bool find_named(struct event *event, const char *name)
{
	guint64 code;

	if (find_in_model(event, name))
		return true;
	if (perf_synonym(name))
		name = perf_synonym(name);
	if (same(name, "ref-cycles") && find_fixed_ref_cycles(event))
		return true;
	if (find_in_model(event, name) || find_generic(event, name))
		return true;
	if (g_ascii_tolower(*name) != 'r' ||
	    !g_ascii_string_to_unsigned(name + 1, 16, 0, NO_CODE - 1, &code, NULL))
		return false;
	set_select(event, code);
	return true;
}

/* As in perf, a leading 0 does not mean octal. */
static bool parse_value(const char *text, guint64 most, guint64 *value)
{
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2);

	return g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, most, value,
					  NULL);
}

/* Spreads a value over the field's bits. */
static uint64_t deposit(uint64_t value, uint64_t bits)
{
	uint64_t result = 0;

	for (; bits; bits &= bits - 1, value >>= 1)
		result |= value & 1 ? bits & -bits : 0;
	return result;
}

/* @given has the bits of each field so far: a second value would blend into the first. */
static bool add_term(uint64_t *code, uint64_t *given, const char *term)
{
	g_auto(GStrv) parts = g_strsplit(term, "=", 2);
	const char *text = parts[0] && parts[1] ? g_strstrip(parts[1]) : "1";
	guint64 value;

	for (const struct vpmu_code_field *field = code_format()->fields; parts[0] && field->name;
	     field++) {
		guint64 most = UINT64_MAX >> (64 - __builtin_popcountll(field->bits));

		if (!same(g_strstrip(parts[0]), field->name))
			continue;
		if (*given & field->bits || !parse_value(text, MIN(most, NO_CODE - 1), &value))
			return false;
		*given |= field->bits;
		*code |= deposit(value, field->bits);
		return true;
	}
	return false;
}

static bool take_second_code(guint64 *config1, const char *term)
{
	const char *const *name = code_format()->config1_names;
	g_auto(GStrv) parts = g_strsplit(term, "=", 2);

	for (; parts[0] && parts[1] && name && *name; name++)
		if (same(g_strstrip(parts[0]), *name))
			return parse_value(g_strstrip(parts[1]), UINT64_MAX, config1);
	return false;
}

static bool refuse_term(const struct event *event, const char *term, GError **error)
{
	const struct vpmu_format_info *format = code_format();
	g_autoptr(GPtrArray) names = strings_new();
	g_autofree char *last = NULL, *others = NULL;

	for (const struct vpmu_code_field *field = format->fields; field->name; field++)
		strings_add(names, "%s", field->name);
	if (format->config1_names)
		strings_add(names, "%s", format->config1_names[0]);
	last = g_strdup(names->pdata[names->len - 1]);
	g_ptr_array_remove_index(names, names->len - 1);
	if (!names->len)
		return fail_with(error, "bad term '%s' in '%s'; give one number for %s", term,
				 event->name, last);
	others = g_strjoinv(", ", (char **)names->pdata);
	return fail_with(error, "bad term '%s' in '%s'; give one number each for %s and %s", term,
			 event->name, others, last);
}

static bool parse_terms(struct event *event, const char *list, GError **error)
{
	g_auto(GStrv) terms = g_strsplit(list, ",", -1);
	uint64_t code = 0, given = 0;
	bool has_config1 = false;
	guint64 config1 = 0;

	if (find_named(event, list))
		return true;
	for (char **term = terms; *term; term++) {
		if (!has_config1 && take_second_code(&config1, *term))
			has_config1 = true;
		else if (!add_term(&code, &given, *term))
			return refuse_term(event, *term, error);
	}
	set_select(event, code);
	return !config1 || set_second_code(event, config1, error);
}

uint32_t privilege_in(const char *letters)
{
	if (strspn(letters, "ukUK") != strlen(letters))
		return 0;
	return (strpbrk(letters, "uU") ? VPMU_IN_USER : 0) |
	       (strpbrk(letters, "kK") ? VPMU_IN_KERNEL : 0);
}

/* Cuts perf's modifiers off the end of a name. */
static void cut_privilege(char *name, uint32_t *privilege)
{
	char *slash = strrchr(name, '/'), *colon;
	uint32_t given = 0;

	if (slash && privilege_in(slash + 1)) {
		given = privilege_in(slash + 1);
		slash[1] = '\0';
	}
	while ((colon = strrchr(name, ':')) && privilege_in(colon + 1)) {
		given |= privilege_in(colon + 1);
		*colon = '\0';
	}
	*privilege = given ? given : *privilege;
}

/*
 * libpfm4 leaves out the event number of most top-down slots, which makes some of them Linux's code
 * for all slots. The model's row of that name has the whole code.
 */
static uint64_t complete_select(const char *name, uint64_t select)
{
	const struct vpmu_format_info *format = code_format();
	const struct vpmu_event_info *entry;
	g_autofree char *qualified = NULL;
	uint64_t unused;

	if ((select & format->event_bits) ||
	    library_encode(name, VPMU_IN_USER, &unused, &qualified))
		return select;
	for (size_t i = 0; (entry = vpmu_model_event(library_model(), i)); i++) {
		g_autofree char *part = g_strdup_printf("::%s:", entry->name);

		if (strstr(qualified, part))
			return (select & ~format->unit_mask_bits) | entry->code;
	}
	return select;
}

static bool parse_name(struct event *event, uint32_t *privilege, GError **error)
{
	g_autofree char *name = g_strdup(event->name), *matches = NULL;
	uint32_t by_default = *privilege;
	const char *problem, *spelling = event->name;
	uint64_t select, config1;

	cut_privilege(name, privilege);
	if (!g_ascii_strncasecmp(name, "cpu/", 4) && g_str_has_suffix(name + 4, "/")) {
		name[strlen(name) - 1] = '\0';
		return parse_terms(event, name + 4, error);
	}
	if (find_named(event, name))
		return true;
	/* libpfm4 has its own ways to give the privilege, such as u=0, but lacks ":uk". */
	problem = library_encode(event->name, by_default, &select, NULL);
	if (problem && !library_encode(name, *privilege, &select, NULL)) {
		problem = NULL;
		spelling = name;
	}
	if (!problem) {
		set_select(event, complete_select(spelling, select));
		config1 = library_second_code(spelling);
		if (config1 && !set_second_code(event, config1, error))
			return false;
		*privilege = (select & code_format()->user_bits ? VPMU_IN_USER : 0) |
			     (select & code_format()->kernel_bits ? VPMU_IN_KERNEL : 0);
		return *privilege ||
		       fail_with(error, "'%s' counts in no mode; add :u or :k", event->name);
	}
	matches = nearest_events(library_model(), name);
	return fail_with(error, "unknown event '%s' on %s (%s); the nearest are %s", event->name,
			 vpmu_model_info(library_model())->name, problem, matches);
}

bool event_parse(struct event *event, const char *name, uint32_t privilege, GError **error)
{
	*event = (struct event){ .name = g_strstrip(g_strdup(name)), .code = NO_CODE };
	if (strlen(event->name) > MAX_EVENT_NAME)
		return fail_with(error, "an event's name has at most %d characters",
				 MAX_EVENT_NAME);
	if (!parse_name(event, &privilege, error))
		return false;
	event->filter = privilege | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY;
	return true;
}

bool events_parse(GArray *events, const char *list, uint32_t privilege, GError **error)
{
	bool in_terms = false;

	for (const char *start = list, *next = list;; next++) {
		g_autofree char *name = NULL;
		struct event event;

		in_terms ^= *next == '/';
		if (*next && (*next != ',' || in_terms))
			continue;
		name = g_strndup(start, next - start);
		if (!event_parse(&event, name, privilege, error)) {
			g_free(event.name);
			return false;
		}
		g_array_append_val(events, event);
		if (!*next)
			return true;
		start = next + 1;
	}
}
