/* SPDX-License-Identifier: MIT */
/* What a guest may count. vpmu_host_source_config describes the syntax. */
#ifndef VPMU_SOURCES_FILTER_H
#define VPMU_SOURCES_FILTER_H

#include <vpmu/pmu.h>

#define MAX_RAW_RULES 32

struct event_filter {
	uint64_t events;
	bool other_raw_codes;
	unsigned int raw_rule_count;
	struct {
		uint64_t code;
		bool allowed;
	} raw_rules[MAX_RAW_RULES]; /* the last that matches decides */
};

bool filter_parse(struct event_filter *filter, const char *text, struct vpmu_error *error);

bool filter_allows(const struct event_filter *filter, uint64_t events);
bool filter_allows_raw(const struct event_filter *filter, uint64_t code);
bool filter_allows_any_raw(const struct event_filter *filter);

#endif
