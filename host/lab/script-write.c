// SPDX-License-Identifier: MIT
/* Turns statements into lines of text, with names for numbers. */
#include <inttypes.h>

#include "lab/registers.h"

static const char *place_name(uint32_t place)
{
	const struct place_name *each = script_places;

	while (each->place != place)
		each++;
	return each->name;
}

static void append_access(GString *out, const struct vpmu_model *model, const struct statement *s)
{
	size_t without_comment;

	g_string_append_c(out, ' ');
	append_register(out, model, s->reg);
	if (s->has_value)
		g_string_append_printf(out, " = 0x%" PRIx64, s->value);
	if (s->fault)
		g_string_append(out, " fault");

	without_comment = out->len;
	g_string_append(out, "  #");
	append_fields(out, model, s->reg, s->has_value ? s->value : 0);
	if (out->str[out->len - 1] == '#')
		g_string_truncate(out, without_comment);
}

static void append_events(GString *out, const struct statement *s)
{
	for (unsigned int i = 0; i < s->term_count; i++) {
		const struct term *term = &s->terms[i];

		if (!i || term->place != term[-1].place)
			g_string_append_printf(out, " %s", place_name(term->place));
		g_string_append_printf(out, " %s=%" PRIu64, vpmu_event_name(term->event),
				       term->count);
	}
}

static void append_arguments(GString *out, const struct vpmu_model *model,
			     const struct statement *s)
{
	switch (s->verb) {
	case VERB_VERSION:
	case VERB_THREADS:
	case VERB_EXPECT_INTERRUPTS:
		g_string_append_printf(out, " %" PRIu64, s->value);
		break;
	case VERB_COSTS:
		g_string_append(out, s->value == COSTS_FLAT ? " flat" : " core");
		break;
	case VERB_PMU:
	case VERB_QUIRK:
	case VERB_LOAD:
		g_string_append_printf(out, " %s", s->word);
		if (s->has_value)
			g_string_append_printf(out, "=%" PRIu64, s->value);
		break;
	case VERB_WRITE:
	case VERB_READ:
	case VERB_EXPECT:
	case VERB_SET:
		append_access(out, model, s);
		break;
	case VERB_RETIRE:
		g_string_append_printf(out, " %" PRIu64 " %s %s", s->terms->count,
				       vpmu_event_name(s->terms->event),
				       place_name(s->terms->place));
		break;
	case VERB_BRANCH:
		g_string_append_printf(out, " 0x%" PRIx64 " 0x%" PRIx64 " %s %s", s->from, s->to,
				       vpmu_event_name(s->terms->event),
				       place_name(s->terms->place));
		break;
	case VERB_EVENTS:
		append_events(out, s);
		break;
	case VERB_INTERRUPT:
		g_string_append_printf(out, " %s%s", s->masked ? "masked" : "delivered",
				       s->in_handler ? " in-handler" : "");
		break;
	case VERB_MEMORY:
		g_string_append_printf(out, " 0x%" PRIx64 "%s", s->value, s->fault ? " fault" : "");
		for (unsigned int i = 0; i < s->word_count; i++)
			g_string_append_printf(out, " 0x%" PRIx64, s->words[i]);
		break;
	case VERB_RESET:
	case VERB_BTS_THRESHOLD:
		break;
	}
}

void script_format(GString *out, const struct vpmu_model *model, const struct statement *statement)
{
	if (statement->verb > VERB_QUIRK)
		g_string_append_printf(out, "cpu%u ", statement->cpu);
	if (statement->guest_address)
		g_string_append_printf(out, "@0x%" PRIx64 " ", statement->guest_address);
	g_string_append(out, statement->verb == VERB_EXPECT_INTERRUPTS ?
				     "expect interrupts" :
				     script_verbs[statement->verb]);
	append_arguments(out, model, statement);
	g_string_append_c(out, '\n');
}
