// SPDX-License-Identifier: MIT
/* Turns lines of text into statements. */
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "lab/registers.h"

#define SEPARATORS " \t\v\f,="
#define RDPMC_PREFIX "rdpmc:"
#define MAX_THREADS 255

const char *const script_verbs[] = {
	"version", "pmu",    "threads", "costs",  "quirk",	   "write",
	"read",	   "expect", "retire",	"events", "interrupt",	   "reset",
	"load",	   "branch", "set",	"memory", "bts-threshold", NULL,
};

const struct place_name script_places[] = {
	{ "user", VPMU_IN_USER | VPMU_IN_HOST | VPMU_IN_TASK },
	{ "kernel", VPMU_IN_KERNEL | VPMU_IN_HOST | VPMU_IN_TASK },
	{ "nested-user", VPMU_IN_USER | VPMU_IN_NESTED | VPMU_IN_TASK },
	{ "nested-kernel", VPMU_IN_KERNEL | VPMU_IN_NESTED | VPMU_IN_TASK },
	{ "sibling-user", VPMU_IN_USER | VPMU_IN_HOST | VPMU_IN_TASK | VPMU_WITH_SIBLINGS },
	{ "sibling-kernel", VPMU_IN_KERNEL | VPMU_IN_HOST | VPMU_IN_TASK | VPMU_WITH_SIBLINGS },
	{ 0 },
};

struct parser {
	const char *word; /* the next one; NULL at the end of the line */
	char *rest;
	const struct vpmu_model *model;
	struct statement *statement;
	GError **error;
};

static void advance(struct parser *p)
{
	p->word = strtok_r(NULL, SEPARATORS, &p->rest);
}

static bool take(struct parser *p, const char *word)
{
	if (!p->word || g_ascii_strcasecmp(p->word, word))
		return false;
	advance(p);
	return true;
}

static bool expected(const struct parser *p, const char *what)
{
	if (!p->word)
		return fail_with(p->error, "expected %s, but the line ends", what);
	return fail_with(p->error, "expected %s, not '%.64s'", what, p->word);
}

/* Decimal, even with a leading 0, or hexadecimal after 0x. */
static bool to_number(const char *text, uint64_t most, uint64_t *number)
{
	bool hex = !g_ascii_strncasecmp(text, "0x", 2);

	return g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0, most, number,
					  NULL);
}

static bool parse_number(struct parser *p, uint64_t most, const char *what, uint64_t *number)
{
	if (!p->word || !to_number(p->word, most, number))
		return expected(p, what);
	advance(p);
	return true;
}

static bool parse_count(struct parser *p, uint64_t *count)
{
	return parse_number(p, SCRIPT_MAX_COUNT, "a count from 0 to 2^50", count);
}

static bool parse_value(struct parser *p)
{
	bool negative = p->word && *p->word == '-';
	uint64_t number;

	if (!p->word || !to_number(p->word + negative, UINT64_MAX, &number))
		return expected(p, "a 64-bit value, such as 100, -100 or 0x64");
	p->statement->value = negative ? -number : number;
	p->statement->has_value = true;
	advance(p);
	return true;
}

static bool parse_register(struct parser *p)
{
	struct location *reg = &p->statement->reg;
	bool rdpmc = p->word && !g_ascii_strncasecmp(p->word, RDPMC_PREFIX, strlen(RDPMC_PREFIX));
	uint64_t number;

	if (p->word && to_number(p->word + (rdpmc ? strlen(RDPMC_PREFIX) : 0), UINT32_MAX, &number))
		*reg = (struct location){ rdpmc ? VPMU_SPACE_RDPMC : main_space(p->model), number };
	else if (!p->word || !register_by_name(p->model, p->word, reg))
		return expected(p, "a register's number, or a name from 'vpmu list registers'");
	advance(p);
	return true;
}

static bool take_event(struct parser *p, enum vpmu_event *event)
{
	for (enum vpmu_event each = 0; each < VPMU_EVENT_LIMIT; each++) {
		if (vpmu_event_name(each) && take(p, vpmu_event_name(each))) {
			*event = each;
			return true;
		}
	}
	return false;
}

static bool take_place(struct parser *p, uint32_t *place)
{
	for (const struct place_name *each = script_places; each->name; each++) {
		if (take(p, each->name)) {
			*place = each->place;
			return true;
		}
	}
	return false;
}

static bool expected_event_or_place(const struct parser *p)
{
	g_autoptr(GString) what = g_string_new("user, kernel or an event (");

	for (enum vpmu_event event = 0; event < VPMU_EVENT_LIMIT; event++)
		if (vpmu_event_name(event))
			g_string_append_printf(what, "%s%s", event ? ", " : "",
					       vpmu_event_name(event));
	return expected(p, g_string_append_c(what, ')')->str);
}

/* Makes the statement's one term from an optional event and place, in either order. */
static void take_term(struct parser *p, enum vpmu_event by_default, uint64_t count)
{
	struct term *term = p->statement->terms;
	bool has_event;

	*term = (struct term){ script_places[0].place, by_default, count };
	p->statement->term_count = 1;
	has_event = take_event(p, &term->event);
	if (take_place(p, &term->place) && !has_event)
		take_event(p, &term->event);
}

static bool parse_branch(struct parser *p)
{
	struct statement *s = p->statement;

	if (!parse_number(p, UINT64_MAX, "the branch's address", &s->from) ||
	    !parse_number(p, UINT64_MAX, "the branch's target", &s->to))
		return false;
	take_term(p, VPMU_EVENT_DIRECT_JUMPS, 1);
	return true;
}

static bool parse_retire(struct parser *p)
{
	uint64_t count = 0;

	if (!parse_count(p, &count))
		return false;
	take_term(p, VPMU_EVENT_INSTRUCTIONS, count);
	take(p, "events");
	return !p->word || expected_event_or_place(p);
}

static bool parse_events(struct parser *p)
{
	struct statement *s = p->statement;
	uint32_t place = script_places[0].place;

	while (p->word) {
		struct term term = { .place = place };

		if (take_place(p, &place))
			continue;
		if (!take_event(p, &term.event))
			return expected_event_or_place(p);
		if (!parse_count(p, &term.count))
			return false;
		if (s->term_count == SCRIPT_MAX_TERMS)
			return fail_with(p->error, "more than %d counts on a line",
					 SCRIPT_MAX_TERMS);
		s->terms[s->term_count++] = term;
	}
	return true;
}

static bool parse_write(struct parser *p)
{
	if (!parse_register(p) || !parse_value(p))
		return false;
	p->statement->fault = take(p, "fault");
	return true;
}

static bool parse_outcome(struct parser *p)
{
	p->statement->fault = take(p, "fault");
	return p->statement->fault || parse_value(p);
}

static bool parse_expect(struct parser *p)
{
	if (!take(p, "interrupts"))
		return parse_register(p) && parse_outcome(p);
	p->statement->verb = VERB_EXPECT_INTERRUPTS;
	return parse_count(p, &p->statement->value);
}

static bool parse_memory(struct parser *p)
{
	struct statement *s = p->statement;
	uint64_t address = 0;

	if (!parse_number(p, UINT64_MAX, "an address", &address))
		return false;
	s->fault = take(p, "fault");
	while (!s->fault && (p->word || !s->word_count)) {
		if (s->word_count == SCRIPT_MAX_WORDS)
			return fail_with(p->error, "more than %d words on a line",
					 SCRIPT_MAX_WORDS);
		if (!parse_value(p))
			return false;
		s->words[s->word_count++] = s->value;
	}
	s->value = address;
	return true;
}

static bool parse_word(struct parser *p, const char *what)
{
	if (!p->word)
		return expected(p, what);
	p->statement->word = p->word;
	advance(p);
	return true;
}

static bool parse_quirk(struct parser *p)
{
	return parse_word(p, "a name from 'vpmu list quirks'") && (!p->word || parse_value(p));
}

static bool parse_costs(struct parser *p)
{
	p->statement->value = take(p, "flat") ? COSTS_FLAT :
			      take(p, "core") ? COSTS_CORE :
						COSTS_ANY;
	return p->statement->value != COSTS_ANY || expected(p, "'flat' or 'core'");
}

static bool parse_arguments(struct parser *p)
{
	struct statement *s = p->statement;

	switch (s->verb) {
	case VERB_VERSION:
		return parse_number(p, UINT32_MAX, "a version number", &s->value);
	case VERB_PMU:
		return parse_word(p, "a name from 'vpmu list pmus'");
	case VERB_THREADS:
		return parse_number(p, MAX_THREADS, "up to 255 threads for a core", &s->value);
	case VERB_COSTS:
		return parse_costs(p);
	case VERB_QUIRK:
		return parse_quirk(p);
	case VERB_WRITE:
		return parse_write(p);
	case VERB_READ:
		return parse_register(p) && (!p->word || parse_outcome(p));
	case VERB_EXPECT:
		return parse_expect(p);
	case VERB_RETIRE:
		return parse_retire(p);
	case VERB_BRANCH:
		return parse_branch(p);
	case VERB_SET:
		return parse_register(p) && parse_value(p);
	case VERB_MEMORY:
		return parse_memory(p);
	case VERB_EVENTS:
		return parse_events(p);
	case VERB_INTERRUPT:
		s->masked = !take(p, "delivered") && take(p, "masked");
		s->in_handler = take(p, "in-handler");
		return true;
	case VERB_LOAD:
		return parse_word(p, "a saved state in hexadecimal");
	default:
		return true;
	}
}

static bool parse_prefixes(struct parser *p)
{
	uint64_t cpu = 0;

	if (p->word && !g_ascii_strncasecmp(p->word, "cpu", 3)) {
		if (!take(p, "cpu"))
			p->word += 3;
		if (!parse_number(p, SCRIPT_MAX_CPUS - 1, "a vCPU's number, up to 4095", &cpu))
			return false;
	}
	p->statement->cpu = (unsigned int)cpu;
	if (!p->word || *p->word != '@')
		return true;
	p->word++;
	return parse_number(p, UINT64_MAX, "a guest address after '@'",
			    &p->statement->guest_address);
}

static bool parse_statement(struct parser *p)
{
	enum verb verb = 0;

	memset(p->statement, 0, offsetof(struct statement, terms));
	if (!parse_prefixes(p))
		return false;
	while (script_verbs[verb] && !take(p, script_verbs[verb]))
		verb++;
	if (!script_verbs[verb])
		return expected(p, "a statement such as write, read, expect or retire");
	p->statement->verb = verb;
	return parse_arguments(p) && (!p->word || expected(p, "the end of the line"));
}

/* A line ends with LF, CR or both. Its comment is dropped, and so may be of any length. */
static bool read_line(struct script *script, GError **error)
{
	int c = getc_unlocked(script->file);
	bool in_comment = false, any = c != EOF;
	size_t length = 0;

	script->line_number += any;
	for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(script->file)) {
		if (!c)
			return fail_with(error, "a NUL byte; save the script as ASCII or UTF-8");
		in_comment |= c == '#';
		if (!in_comment && length == SCRIPT_MAX_LINE)
			return fail_with(error, "the line is over %d bytes long", SCRIPT_MAX_LINE);
		if (!in_comment)
			script->line[length++] = (char)c;
	}
	script->line[length] = '\0';
	if (c == '\r' && (c = getc_unlocked(script->file)) != '\n')
		ungetc(c, script->file);
	if (ferror(script->file))
		return fail_with(error, "cannot read on: %s", g_strerror(errno));
	return any;
}

bool script_next(struct script *script, struct statement *statement, GError **error)
{
	struct parser parser = { .model = script->model, .statement = statement, .error = error };

	while (!parser.word) {
		char *line = script->line;

		if (!read_line(script, error))
			return false;
		line += byte_order_mark_size(line, strlen(line));
		parser.word = strtok_r(line, SEPARATORS, &parser.rest);
	}
	return parse_statement(&parser);
}
