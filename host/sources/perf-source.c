// SPDX-License-Identifier: MIT
/*
 * The perf_event source. The host may throttle an event that samples, so a meter's reading comes
 * from one that does not, its total. A second event, its alarm, kicks the vCPU near a deadline.
 * When physical counters run short, alarms give way: an interrupt is then late, but no count wrong.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sources/channel.h"
#include "sources/error.h"
#include "sources/host-pmu.h"
#include "sources/kick-timer.h"
#include "sources/log.h"
#include "sources/perf-source.h"

#define MAX_METERS MAX_CHANNELS

/* Nothing announces the loss of a counter, so the vCPU is kicked this often to look. */
#define REVIEW_NS (100 * NS_PER_MS)
/* No event happens this many times between reviews, so a deadline further off needs no alarm. */
#define FAR_OFF (UINT64_C(1) << 33)
/* How often the vCPU is kicked in place of an alarm. */
#define STAND_IN_NS NS_PER_MS
#define SILENT_PERIOD (UINT64_C(1) << 46)
#define SHORT_DISTANCE 64

/* It outlives its channels, and for a while keeps running, since guests soon ask for it again. */
struct meter {
	struct host_event event;
	char name[32];
	unsigned int users;
	uint64_t last_use;
	struct perf_counter total, alarm;
	uint64_t alarm_at; /* on the total's scale */
	bool alarm_wanted;
};

struct perf_source {
	struct vpmu_host_source source;
	struct host_pmu host;
	struct meter meters[MAX_METERS];
	int meter_count;
	uint64_t uses;

	bool may_retry; /* counters may have come free since a meter was last left without */
	uint64_t review_at;
	struct kick_timer timer;
	uint64_t timer_ns;
};

static struct perf_source *perf_of(struct vpmu_host_source *source)
{
	return (struct perf_source *)source;
}

static struct meter *meters_end(struct perf_source *perf)
{
	return perf->meters + perf->meter_count;
}

static bool still_runs(struct perf_source *perf, struct perf_counter *counter)
{
	return perf_counter_poll(counter, pthread_equal(pthread_self(), perf->source.thread));
}

static bool quota_is_used(const struct perf_source *perf)
{
	uint32_t quota = perf->source.config.max_counters;

	return quota && perf->source.physical_counters >= quota;
}

static void stop(struct perf_source *perf, struct perf_counter *counter)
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

	for (struct meter *meter = perf->meters; meter < meters_end(perf); meter++) {
		struct perf_counter *pair[] = { &meter->total, &meter->alarm };

		for (int i = 0; i < 2; i++) {
			if (pair[i]->running && !still_runs(perf, pair[i])) {
				stop(perf, newcomer);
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

/* Stops one counter that matters less than the one to be started. */
static bool make_room(struct perf_source *perf, bool for_total)
{
	struct perf_counter *victim = NULL;

	for (struct meter *meter = perf->meters; meter < meters_end(perf); meter++) {
		if (meter->alarm.running && (!meter->alarm_wanted || !meter->users)) {
			victim = &meter->alarm;
			break;
		}
		if (meter->total.running && !meter->users) {
			victim = &meter->total;
			break;
		}
		if (meter->alarm.running && for_total)
			victim = &meter->alarm;
	}
	if (victim)
		stop(perf, victim);
	return victim;
}

/* Returns 0, -EBUSY if there is no physical counter for it, or another negative errno. */
static int start(struct perf_source *perf, struct meter *meter, struct perf_counter *counter)
{
	bool is_total = counter == &meter->total;

	if (!counter->is_open) {
		int result = perf_counter_open(counter, &meter->event, perf->source.tid,
					       is_total ? 0 : perf->source.config.kick_signal);

		if (result)
			return result;
	}
	while (!try_to_start(perf, counter)) {
		if (!make_room(perf, is_total))
			return -EBUSY;
	}
	return 0;
}

static void say_why_not(struct perf_source *perf, const struct meter *meter, int result,
			const char *effect)
{
	if (result != -EBUSY)
		source_say(&perf->source, "cannot open a perf event for %s (%s), so %s",
			   meter->name, strerror(-result), effect);
	else if (quota_is_used(perf))
		source_say(
			&perf->source,
			"no physical counter is free for %s within this vCPU's quota of %u, so %s; count fewer events at once",
			meter->name, perf->source.config.max_counters, effect);
	else
		source_say(
			&perf->source,
			"no physical counter is free for %s, so %s; count fewer events at once, or see 'vpmu doctor'",
			meter->name, effect);
}

static int start_total(struct perf_source *perf, struct meter *meter)
{
	int result = start(perf, meter, &meter->total);

	if (result)
		say_why_not(perf, meter, result, "the guest's count of it is short");
	return result;
}

static void close_meter(struct perf_source *perf, struct meter *meter)
{
	stop(perf, &meter->total);
	stop(perf, &meter->alarm);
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
	else
		snprintf(meter->name, sizeof(meter->name), "%s%s",
			 vpmu_event_name((enum vpmu_event)__builtin_ctzll(events)), suffix);
}

/* There are as many meters as channels, so one is always unused. */
static struct meter *find_meter(struct perf_source *perf, const struct host_event *event)
{
	struct meter *oldest = meters_end(perf);

	for (struct meter *meter = perf->meters; meter < meters_end(perf); meter++) {
		if (!memcmp(&meter->event, event, sizeof(*event)))
			return meter;
		if (!meter->users && perf->meter_count == MAX_METERS &&
		    (oldest == meters_end(perf) || meter->last_use < oldest->last_use))
			oldest = meter;
	}
	if (perf->meter_count < MAX_METERS)
		perf->meter_count++;
	close_meter(perf, oldest);
	*oldest = (struct meter){ .event = *event };
	return oldest;
}

static int perf_get_meter(struct vpmu_host_source *source, const struct request *request)
{
	struct perf_source *perf = perf_of(source);
	struct host_event event = { request->raw_code, PERF_TYPE_RAW, request->privilege };
	struct meter *meter;
	int result = 0;

	if (request->events)
		host_pmu_translate(&perf->host, request->events, &event);
	meter = find_meter(perf, &event);
	if (!meter->name[0])
		name_meter(meter, request->events);
	meter->last_use = ++perf->uses;
	if (!meter->total.running && source->tid)
		result = start_total(perf, meter);
	/* One that only lacks a counter may get one later. */
	if (result && result != -EBUSY)
		return result;
	meter->users++;
	return (int)(meter - perf->meters);
}

static void perf_put_meter(struct vpmu_host_source *source, int meter)
{
	if (!--perf_of(source)->meters[meter].users)
		perf_of(source)->may_retry = true;
}

/* A guest-only count stands still between runs. */
static uint64_t perf_read_meter(struct vpmu_host_source *source, int meter)
{
	return perf_of(source)->meters[meter].total.count;
}

static void set_alarm(struct perf_source *perf, struct meter *meter, uint64_t distance)
{
	meter->alarm_at = meter->total.count + distance;
	if (!perf_counter_set_period(&meter->alarm, distance))
		stop(perf, &meter->alarm);
}

/* An alarm that is early is left alone: its kick costs less than following every change. */
static void aim_alarm(struct perf_source *perf, struct meter *meter, uint64_t distance)
{
	int64_t ahead = (int64_t)(meter->alarm_at - meter->total.count);

	if (!meter->alarm_wanted) {
		if (ahead <= 0)
			set_alarm(perf, meter, SILENT_PERIOD);
	} else if (ahead - 1 == (int64_t)distance && distance > SHORT_DISTANCE) {
		/* A credited instruction has moved the deadline. Leave room for many more. */
		set_alarm(perf, meter, distance / 2);
	} else if (ahead <= 0 || ahead > (int64_t)distance) {
		set_alarm(perf, meter, distance);
	}
}

static void follow_deadline(struct perf_source *perf, struct meter *meter, bool retry)
{
	uint64_t distance = source_distance(&perf->source, (int)(meter - perf->meters));
	bool wanted_before = meter->alarm_wanted;
	int result;

	meter->alarm_wanted = distance < FAR_OFF && meter->total.running;
	if (meter->alarm.running) {
		aim_alarm(perf, meter, distance);
	} else if (meter->alarm_wanted && (retry || !wanted_before)) {
		result = start(perf, meter, &meter->alarm);
		if (result)
			say_why_not(perf, meter, result,
				    "its overflow interrupts are up to a timer tick late");
		else
			set_alarm(perf, meter, distance);
	}
}

static void set_timer(struct perf_source *perf)
{
	uint64_t ns = 0;

	for (struct meter *meter = perf->meters; meter < meters_end(perf); meter++) {
		if (meter->alarm_wanted && !meter->alarm.running)
			ns = STAND_IN_NS;
		else if (!ns && (meter->users || meter->total.running || meter->alarm.running))
			ns = REVIEW_NS;
	}
	/* On the thread's own clock, so that a halted vCPU sleeps on. */
	if (ns != perf->timer_ns)
		kick_timer_set(&perf->source, &perf->timer, CLOCK_THREAD_CPUTIME_ID, ns, true);
	perf->timer_ns = ns;
}

static void perf_before_run(struct vpmu_host_source *source)
{
	struct perf_source *perf = perf_of(source);
	bool retry = perf->may_retry;

	perf->may_retry = false;
	for (struct meter *meter = perf->meters; retry && meter < meters_end(perf); meter++) {
		if (meter->users && !meter->total.running)
			start_total(perf, meter);
	}
	for (struct meter *meter = perf->meters; meter < meters_end(perf); meter++)
		follow_deadline(perf, meter, retry);
	set_timer(perf);
}

static void poll_counter(struct perf_source *perf, struct meter *meter,
			 struct perf_counter *counter, bool needed)
{
	if (!counter->running || still_runs(perf, counter))
		return;
	stop(perf, counter);
	perf->may_retry = true;
	if (needed)
		source_say(
			&perf->source,
			"the host took a counter away from %s, so %s; stop what pins counters on the host, and see 'vpmu doctor'",
			meter->name,
			counter == &meter->total ? "the guest's count of it is short" :
						   "an overflow interrupt may have been late");
}

/* Gives the host back the counters that the guest has stopped using. */
static void review(struct perf_source *perf)
{
	for (struct meter *meter = perf->meters; meter < meters_end(perf); meter++) {
		if (!meter->users)
			stop(perf, &meter->total);
		if (!meter->alarm_wanted)
			stop(perf, &meter->alarm);
	}
	perf->may_retry = true;
}

static bool perf_after_run(struct vpmu_host_source *source)
{
	struct perf_source *perf = perf_of(source);
	uint64_t now;

	if (!perf->timer_ns)
		return false;
	for (struct meter *meter = perf->meters; meter < meters_end(perf); meter++) {
		poll_counter(perf, meter, &meter->total, meter->users);
		poll_counter(perf, meter, &meter->alarm, meter->alarm_wanted);
	}
	now = clock_ns(CLOCK_MONOTONIC_COARSE);
	if (now >= perf->review_at) {
		perf->review_at = now + REVIEW_NS;
		review(perf);
	}
	return true;
}

static bool perf_can_count(struct vpmu_host_source *source, uint64_t events)
{
	struct host_event event;

	return host_pmu_translate(&perf_of(source)->host, events, &event);
}

static bool has_codes_of(const struct vpmu_model *host, const struct vpmu_model *guest)
{
	const char *replaced = host ? vpmu_model_info(host)->replaces : NULL;

	return host == guest || (replaced && vpmu_model_find(replaced) == guest);
}

static bool perf_init(struct vpmu_host_source *source, struct vpmu_error *error)
{
	struct perf_source *perf = perf_of(source);

	if (!host_pmu_probe(&perf->host, error))
		return false;
	if (filter_allows_any_raw(&source->filter) &&
	    !has_codes_of(perf->host.model, source->config.model))
		return host_refuse(
			error,
			"the codes of %s mean other events on this host, whose PMU is %s; take raw events out of the event filter",
			vpmu_model_info(source->config.model)->name,
			perf->host.model ? vpmu_model_info(perf->host.model)->name : "unknown");
	perf->may_retry = true;
	return true;
}

static void perf_destroy(struct vpmu_host_source *source)
{
	struct perf_source *perf = perf_of(source);

	for (struct meter *meter = perf->meters; meter < meters_end(perf); meter++)
		close_meter(perf, meter);
	kick_timer_free(&perf->timer);
}

const struct backend perf_backend = {
	.kind = VPMU_HOST_SOURCE_PERF,
	.fidelity = VPMU_FIDELITY_HARDWARE,
	.size = sizeof(struct perf_source),
	.init = perf_init,
	.destroy = perf_destroy,
	.can_count = perf_can_count,
	.get_meter = perf_get_meter,
	.put_meter = perf_put_meter,
	.read_meter = perf_read_meter,
	.before_run = perf_before_run,
	.after_run = perf_after_run,
};
