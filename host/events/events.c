// SPDX-License-Identifier: MIT
#include "events/library.h"
#include "events/event-rehearsal.h"
#include "events/event-spelling.h"
#include "events/events.h"
#include "events/perf-names.h"
#include "base/error.h"
#include "base/text.h"

/* The bits of an event select that are no part of its code: when to count, and what follows. */
struct select_bits {
	uint64_t user, kernel, others;
};

static const struct select_bits x86_select = { 1 << 16, 1 << 17, 1 << 20 | 1 << 22 };
/* An ESCR above a CCCR. */
static const struct select_bits netburst_select = { UINT64_C(5) << 32, UINT64_C(0xa) << 32,
						    0x3f000 };

static const struct vpmu_model *the_model;
static struct select_bits select_bits;

void events_init(const struct vpmu_model *model)
{
	const struct vpmu_model_info *info = vpmu_model_info(model);

	the_model = model;
	select_bits = (struct select_bits){ 0 };
	if (info->architecture == VPMU_ARCHITECTURE_X86)
		select_bits = info->sharing_threads ? netburst_select : x86_select;
	library_init(info->name);
}

static bool same(const char *a, const char *b)
{
	return b && !g_ascii_strcasecmp(a, b);
}

const struct vpmu_event_info *event_entry(const struct event *event)
{
	const struct vpmu_event_info *entry;

	for (size_t i = 0; (entry = vpmu_model_event(the_model, i)); i++)
		if (entry->code == event->code)
			break;
	return entry;
}

static void set_code(struct event *event, uint64_t code)
{
	event->code = code;
	event->selector.events = vpmu_model_decode_event(the_model, code);
	if (!event->selector.events)
		event->selector.events = fixed_code_events(the_model, code);
}

static bool set_second_code(struct event *event, uint64_t config1, GError **error)
{
	const char *problem =
		second_code_events(the_model, event->code, config1, &event->selector.events);

	event->config1 = config1;
	return !problem ||
	       fail_with(error,
			 "bad second code %#" G_GINT64_MODIFIER
			 "x in '%s' on %s, as %s; see 'vpmu list events -v'",
			 config1, event->name, vpmu_model_info(the_model)->name, problem);
}

static void set_select(struct event *event, uint64_t select)
{
	set_code(event, select & ~(select_bits.user | select_bits.kernel | select_bits.others));
}

static bool find_in_model(struct event *event, const char *name)
{
	const struct vpmu_event_info *entry;

	for (size_t i = 0; (entry = vpmu_model_event(the_model, i)); i++) {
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
	if (perf_meaning(the_model, name, &event->selector.events))
		return true;
	for (int number = 0; vpmu_event_name(number); number++) {
		if (same(name, vpmu_event_name(number))) {
			event->selector.events = VPMU_EVENT_BIT(number);
			return true;
		}
	}
	return false;
}

static bool find_named(struct event *event, const char *name)
{
	guint64 code;

	if (find_in_model(event, name))
		return true;
	if (perf_synonym(name))
		name = perf_synonym(name);
	if (same(name, "ref-cycles") && fixed_code_events(the_model, REF_CYCLES_CODE)) {
		set_code(event, REF_CYCLES_CODE);
		return true;
	}
	if (find_in_model(event, name) || find_generic(event, name))
		return true;
	if (g_ascii_tolower(*name) != 'r' ||
	    !g_ascii_string_to_unsigned(name + 1, 16, 0, NO_CODE - 1, &code, NULL))
		return false;
	set_select(event, code);
	return true;
}

static bool is_power(void)
{
	return vpmu_model_info(the_model)->architecture == VPMU_ARCHITECTURE_POWER;
}

/* As in perf, a leading 0 does not mean octal. */
static bool parse_value(const char *text, guint64 most, guint64 *value)
{
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2);

	return g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, most, value,
					  NULL);
}

/* @given has a bit for each field so far: a second value would blend into the first. */
static bool add_term(uint64_t *code, unsigned int *given, const char *term)
{
	static const struct {
		const char *name;
		unsigned int shift, most;
	} fields[] = { { "event", 0, 0xfff },
		       { "umask", 8, 0xff },
		       { "edge", 18, 1 },
		       { "inv", 23, 1 },
		       { "cmask", 24, 0xff } };
	g_auto(GStrv) parts = g_strsplit(term, "=", 2);
	const char *text = parts[0] && parts[1] ? g_strstrip(parts[1]) : "1";
	/* POWER's one term is the whole code. */
	size_t known = is_power() ? 1 : G_N_ELEMENTS(fields);
	guint64 value;

	for (size_t i = 0; parts[0] && i < known; i++) {
		if (!same(g_strstrip(parts[0]), fields[i].name))
			continue;
		if (*given & 1u << i ||
		    !parse_value(text, is_power() ? NO_CODE - 1 : fields[i].most, &value))
			return false;
		*given |= 1u << i;
		/* AMD keeps the top of the event's number apart. */
		*code |= is_power() ? value : (value & 0xff) << fields[i].shift | value >> 8 << 32;
		return true;
	}
	return false;
}

/* perf has a name for each use of config1. */
static bool take_second_code(guint64 *config1, const char *term)
{
	static const char *const names[] = { "config1", "offcore_rsp", "ldlat", "frontend" };
	g_auto(GStrv) parts = g_strsplit(term, "=", 2);

	for (size_t i = 0; parts[0] && parts[1] && i < G_N_ELEMENTS(names); i++)
		if (same(g_strstrip(parts[0]), names[i]))
			return parse_value(g_strstrip(parts[1]), UINT64_MAX, config1);
	return false;
}

static bool parse_terms(struct event *event, const char *list, GError **error)
{
	g_auto(GStrv) terms = g_strsplit(list, ",", -1);
	bool has_config1 = false;
	unsigned int given = 0;
	guint64 config1 = 0;
	uint64_t code = 0;

	if (find_named(event, list))
		return true;
	for (char **term = terms; *term; term++) {
		if (!is_power() && !has_config1 && take_second_code(&config1, *term))
			has_config1 = true;
		else if (!add_term(&code, &given, *term))
			return fail_with(
				error, "bad term '%s' in '%s'; give %s", *term, event->name,
				is_power() ?
					"one number for event" :
					"one number each for event, umask, cmask, edge, inv and config1");
	}
	set_code(event, code);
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
		set_select(event, select);
		config1 = library_second_code(spelling);
		if (config1 && !set_second_code(event, config1, error))
			return false;
		*privilege = (select & select_bits.user ? VPMU_IN_USER : 0) |
			     (select & select_bits.kernel ? VPMU_IN_KERNEL : 0);
		return *privilege ||
		       fail_with(error, "'%s' counts in no mode; add :u or :k", event->name);
	}
	matches = nearest_events(the_model, name);
	return fail_with(error, "unknown event '%s' on %s (%s); the nearest are %s", event->name,
			 vpmu_model_info(the_model)->name, problem, matches);
}

bool event_parse(struct event *event, const char *name, uint32_t privilege, GError **error)
{
	*event = (struct event){ .name = g_strstrip(g_strdup(name)), .code = NO_CODE };
	if (strlen(event->name) > MAX_EVENT_NAME)
		return fail_with(error, "an event's name has at most %d characters",
				 MAX_EVENT_NAME);
	if (!parse_name(event, &privilege, error))
		return false;
	event->selector.filter = privilege | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY;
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
