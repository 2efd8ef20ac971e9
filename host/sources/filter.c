// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "sources/error.h"
#include "sources/filter.h"

#define SEPARATORS ",:"
#define MAX_HEX_DIGITS 16

static bool word_is(const char *word, size_t length, const char *name)
{
	return strlen(name) == length && !memcmp(word, name, length);
}

static uint64_t events_named(const char *word, size_t length)
{
	const char *name;

	for (enum vpmu_event event = 0; (name = vpmu_event_name(event)); event++) {
		if (word_is(word, length, name))
			return VPMU_EVENT_BIT(event);
	}
	return word_is(word, length, "all") ? UINT64_MAX : 0;
}

static bool is_raw_code(const char *word, size_t length)
{
	return length > 1 && length <= 1 + MAX_HEX_DIGITS && word[0] == 'r' &&
	       strspn(word + 1, "0123456789abcdefABCDEF") == length - 1;
}

static bool add_rule(struct event_filter *filter, const char *word, size_t length, bool allowed,
		     struct vpmu_error *error)
{
	uint64_t events = events_named(word, length);

	if (events) {
		filter->events = allowed ? filter->events | events : filter->events & ~events;
	} else if (word_is(word, length, "raw")) {
		filter->other_raw_codes = allowed;
		filter->raw_rule_count = 0;
	} else if (!is_raw_code(word, length)) {
		return host_refuse(
			error,
			"unknown event '%.*s' in the event filter; give a name such as cycles, a code such as r1a3, all or raw",
			length > 64 ? 64 : (int)length, word);
	} else if (filter->raw_rule_count == MAX_RAW_RULES) {
		return host_refuse(
			error, "the event filter has more than %d codes; allow them all with raw",
			MAX_RAW_RULES);
	} else {
		filter->raw_rules[filter->raw_rule_count].code = strtoull(word + 1, NULL, 16);
		filter->raw_rules[filter->raw_rule_count++].allowed = allowed;
	}
	return true;
}

bool filter_parse(struct event_filter *filter, const char *text, struct vpmu_error *error)
{
	*filter = (struct event_filter){ .events = UINT64_MAX };
	while (text && *(text += strspn(text, SEPARATORS))) {
		bool denied = *text == '-';
		const char *word = text + denied;
		size_t length = strcspn(word, SEPARATORS);

		if (!add_rule(filter, word, length, !denied, error))
			return false;
		text = word + length;
	}
	return true;
}

bool filter_allows(const struct event_filter *filter, uint64_t events)
{
	return !(events & ~filter->events);
}

bool filter_allows_raw(const struct event_filter *filter, uint64_t code)
{
	for (unsigned int i = filter->raw_rule_count; i--;) {
		if (filter->raw_rules[i].code == code)
			return filter->raw_rules[i].allowed;
	}
	return filter->other_raw_codes;
}

bool filter_allows_any_raw(const struct event_filter *filter)
{
	for (unsigned int i = 0; i < filter->raw_rule_count; i++) {
		if (filter->raw_rules[i].allowed)
			return true;
	}
	return filter->other_raw_codes;
}
