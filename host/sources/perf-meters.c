// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sources/error.h"
#include "sources/perf-meters.h"

/* What a running counter is worth, from the first to be given up. */
enum rank {
	UNUSED,
	ALARM, /* without it an interrupt is late, but no count wrong */
	OBSERVERS_TOTAL, /* their measurement then fails, and the guest goes on */
	GUESTS_TOTAL,
};

bool meter_still_runs(const struct perf_source *perf, struct perf_counter *counter)
{
	return perf_counter_poll(counter, is_own_thread(perf));
}

static bool quota_is_used(const struct perf_source *perf)
{
	uint32_t quota = perf->source.config.max_counters;

	return quota && perf->source.physical_counters >= quota;
}

void meter_stop(struct perf_source *perf, struct perf_counter *counter)
{
	if (!counter->running)
		return;
	perf_counter_disable(counter);
	counter->running = false;
	perf->source.physical_counters--;
}

/* Enables the counters that should run and do not. Returns whether there were any. */
static bool revive(struct perf_source *perf, struct perf_counter *newcomer)
{
	bool any = false;

	for_each_meter(meter, perf) {
		struct perf_counter *pair[] = { &meter->total, &meter->alarm };

		for (int i = 0; i < 2; i++) {
			if (pair[i]->running && !meter_still_runs(perf, pair[i])) {
				meter_stop(perf, newcomer);
				if (pair[i] != newcomer)
					perf_counter_enable(pair[i]);
				any = true;
			}
		}
	}
	return any;
}

/* Linux serves the oldest event first, so the one left without a counter may be any of ours. */
static bool try_to_start(struct perf_source *perf, struct perf_counter *counter)
{
	if (quota_is_used(perf))
		return false;
	perf_counter_enable(counter);
	counter->running = true;
	perf->source.physical_counters++;
	return !revive(perf, counter);
}

static enum rank rank_of(const struct meter *meter, const struct perf_counter *counter)
{
	if (!meter->users)
		return UNUSED;
	if (counter == &meter->alarm)
		return meter->alarm_wanted ? ALARM : UNUSED;
	return meter->firm_users ? GUESTS_TOTAL : OBSERVERS_TOTAL;
}

/* Stops the counter that matters least, if it matters less than @rank. */
static bool make_room(struct perf_source *perf, enum rank rank)
{
	struct perf_counter *victim = NULL;

	for_each_meter(meter, perf) {
		struct perf_counter *pair[] = { &meter->alarm, &meter->total };

		for (int i = 0; i < 2; i++) {
			if (pair[i]->running && rank_of(meter, pair[i]) < rank) {
				victim = pair[i];
				rank = rank_of(meter, victim);
			}
		}
	}
	if (victim)
		meter_stop(perf, victim);
	return victim;
}

int meter_start(struct perf_source *perf, struct meter *meter, struct perf_counter *counter)
{
	int signal = counter == &meter->alarm ? perf->source.config.kick_signal : 0;

	if (!counter->is_open) {
		int result = perf_counter_open(counter, &meter->event, perf->host.kind.pmu,
					       perf->source.tid, signal);

		if (result)
			return -result;
	}
	while (!try_to_start(perf, counter)) {
		if (!make_room(perf, rank_of(meter, counter)))
			return NONE_FREE;
		perf->may_retry |= !signal;
	}
	return 0;
}

struct vpmu_error meter_explain(const struct perf_source *perf, const struct meter *meter,
				int trouble, const char *effect)
{
	struct vpmu_error line;

	if (trouble == TAKEN_AWAY)
		host_refuse(
			&line,
			"the host took a counter away from %s, so %s; stop what pins counters on the host, and see 'vpmu doctor'",
			meter->name, effect);
	else if (trouble == ON_ANOTHER_KIND)
		host_refuse(
			&line,
			"the vCPU was let onto another kind of core while it counted %s, so %s; pin it before it starts",
			meter->name, effect);
	else if (trouble != NONE_FREE)
		host_refuse(&line, "cannot open a perf event for %s, so %s: %s", meter->name,
			    effect, host_pmu_explain(trouble));
	else if (quota_is_used(perf))
		host_refuse(
			&line,
			"no physical counter is free for %s within this vCPU's quota of %u, so %s; count fewer events at once",
			meter->name, perf->source.config.max_counters, effect);
	else
		host_refuse(
			&line,
			"no physical counter is free for %s, so %s; count fewer events at once, or see 'vpmu doctor'",
			meter->name, effect);
	return line;
}

void meter_close(struct perf_source *perf, struct meter *meter)
{
	meter_stop(perf, &meter->total);
	meter_stop(perf, &meter->alarm);
	perf_counter_close(&meter->total);
	perf_counter_close(&meter->alarm);
}

static void name_meter(struct meter *meter, uint64_t events)
{
	static const char *const suffixes[] = {
		[VPMU_IN_USER] = ":u", [VPMU_IN_KERNEL] = ":k", [VPMU_IN_USER | VPMU_IN_KERNEL] = ""
	};
	const char *suffix = suffixes[meter->event.privilege];

	if (meter->event.type == PERF_TYPE_RAW)
		snprintf(meter->name, sizeof(meter->name), "the host's r%" PRIx64 "%s",
			 meter->event.config, suffix);
	else if (events & VPMU_PREDICTOR_EVENTS)
		snprintf(meter->name, sizeof(meter->name), "branch-misses%s", suffix);
	else
		snprintf(meter->name, sizeof(meter->name), "%s%s",
			 vpmu_event_name((enum vpmu_event)__builtin_ctzll(events)), suffix);
}

/* There are as many meters as channels, so one is always unused. */
struct meter *meter_for(struct perf_source *perf, const struct host_event *event, uint64_t events)
{
	struct meter *end = perf->meters + perf->meter_count, *oldest = end;
	const uint32_t *entry;

	for_each_meter(meter, perf) {
		if (!memcmp(&meter->event, event, sizeof(*event)))
			return meter;
		if (!meter->users && perf->meter_count == MAX_METERS &&
		    (oldest == end || meter->last_use < oldest->last_use))
			oldest = meter;
	}
	if (perf->meter_count < MAX_METERS)
		perf->meter_count++;
	meter_close(perf, oldest);
	*oldest = (struct meter){ .event = *event,
				  .trouble = NONE_FREE,
				  .offsets = offsets_of(events, event->privilege) };
	entry = oldest->offsets.entry;
	if (perf->exits.is_open)
		oldest->each_entry = entry[0] < entry[1] ? entry[0] : entry[1];
	name_meter(oldest, events);
	return oldest;
}
