/* SPDX-License-Identifier: MIT */
/* The perf source's state, and how its meters share the physical counters. */
#ifndef VPMU_SOURCES_PERF_METERS_H
#define VPMU_SOURCES_PERF_METERS_H

#include <errno.h>

#include "sources/backend.h"
#include "sources/exit-count.h"
#include "sources/kick-timer.h"
#include "sources/offsets.h"

#define MAX_METERS MAX_CHANNELS

/* Why a meter has no counter, besides an errno from opening it. */
#define NONE_FREE EBUSY
#define TAKEN_AWAY ECANCELED
#define ON_ANOTHER_KIND EXDEV

/* It outlives its channels, and for a while keeps running, since guests soon ask for it again. */
struct meter {
	struct host_event event;
	char name[32];
	unsigned int users, firm_users; /* the second are those that do not yield */
	uint64_t last_use;
	int trouble, trouble_told;

	struct perf_counter total;
	uint64_t count; /* what the total has gained, less the offsets */
	uint64_t gained; /* of that, in the last run */
	struct offsets offsets;
	uint32_t each_entry; /* the part of an entry's offset that is the same in both modes */
	uint64_t owed; /* offsets that are yet to be taken off */

	struct perf_counter alarm;
	uint64_t alarm_at, alarm_period; /* on the total's scale */
	bool alarm_wanted, alarm_rang;
};

struct perf_source {
	struct vpmu_host_source source;
	struct host_pmu host;
	struct meter meters[MAX_METERS];
	int meter_count;
	uint64_t uses;
	bool settled; /* the vCPU's thread is on its kind of core */

	struct exit_count exits;
	bool exits_wanted; /* and so up to date */

	bool may_retry; /* counters may have come free since a meter was last left without */
	uint64_t review_at;
	struct kick_timer timer;
	uint64_t timer_ns;
};

#define for_each_meter(meter, perf)                   \
	for (struct meter * (meter) = (perf)->meters; \
	     (meter) < (perf)->meters + (perf)->meter_count; (meter)++)

static inline bool is_own_thread(const struct perf_source *perf)
{
	return pthread_equal(pthread_self(), perf->source.thread);
}

/* Finds or makes the meter. @events is what it stands for, or 0 for a raw code. */
struct meter *meter_for(struct perf_source *perf, const struct host_event *event, uint64_t events);
void meter_close(struct perf_source *perf, struct meter *meter);

/* For a meter's total or its alarm. Returns 0 or an errno. It may stop others, to make room. */
int meter_start(struct perf_source *perf, struct meter *meter, struct perf_counter *counter);
void meter_stop(struct perf_source *perf, struct perf_counter *counter);

/* Polls a counter that should be running. */
bool meter_still_runs(const struct perf_source *perf, struct perf_counter *counter);

/* One line: the @trouble, its @effect, and the cure. */
struct vpmu_error meter_explain(const struct perf_source *perf, const struct meter *meter,
				int trouble, const char *effect);

#endif
