// SPDX-License-Identifier: MIT
/*
 * The perf_event source. The host may throttle an event that samples, so a meter's reading comes
 * from one that does not, its total. A second event, its alarm, kicks the vCPU near a deadline.
 */
#include "sources/perf-source.h"
#include "sources/channel.h"
#include "sources/error.h"
#include "sources/log.h"
#include "sources/perf-alarm.h"

/* Nothing announces the loss of a counter, so the vCPU is kicked this often to look. */
#define REVIEW_NS (100 * NS_PER_MS)
/* How often the vCPU is kicked in place of an alarm. */
#define STAND_IN_NS NS_PER_MS

static struct perf_source *perf_of(struct vpmu_host_source *source)
{
	return (struct perf_source *)source;
}

static void start_total(struct perf_source *perf, struct meter *meter)
{
	int trouble = meter_start(perf, meter, &meter->total);

	/* If it runs now and is later found stopped, it has given way. */
	meter->trouble = trouble ? trouble : NONE_FREE;
	meter->owed = meter->gained = 0;
}

static void perf_put_meter(struct vpmu_host_source *source, int number,
			   const struct request *request)
{
	struct meter *meter = &perf_of(source)->meters[number];

	meter->firm_users -= !request->yields;
	if (!--meter->users)
		perf_of(source)->may_retry = true;
}

static bool has_stray_offsets(const struct meter *meter)
{
	return meter->offsets.entry[0] + meter->offsets.entry[1] > 2 * meter->each_entry;
}

static void leave_core_kind(struct perf_source *perf)
{
	for_each_meter(meter, perf)
		meter_close(perf, meter);
	perf->settled = false;
	perf->may_retry = true;
}

static int perf_get_meter(struct vpmu_host_source *source, const struct request *request)
{
	struct perf_source *perf = perf_of(source);
	struct host_event event = { request->raw_code, PERF_TYPE_RAW, request->privilege,
				    .flexible = !source->config.model };
	struct meter *meter;
	int number;

	/* Nobody has watched the affinity while nothing counted. */
	if (perf->settled && !perf->timer_ns && !source->open && is_own_thread(perf) &&
	    !core_kind_holds(&perf->host.kind))
		leave_core_kind(perf);
	if (request->events)
		host_pmu_translate(&perf->host, request->events, &event);
	meter = meter_for(perf, &event, request->events);
	number = (int)(meter - perf->meters);
	if (!meter->last_use && has_stray_offsets(meter))
		source_say(
			source,
			"this host counts each entry into a guest as its instruction and branch, so a count%s is 1 too high for each exit that is not the PMU's",
			perf->exits.is_open || request->privilege != source->privileges ?
				" of only user or kernel mode" :
				"");
	meter->last_use = ++perf->uses;
	meter->users++;
	meter->firm_users += !request->yields;
	if (!meter->total.running && perf->settled)
		start_total(perf, meter);

	/* The guest's may get a counter before it matters, unless the host knows no such event. */
	if (meter->total.running || !perf->settled ||
	    (!request->yields && meter->trouble != EINVAL && meter->trouble != ENOENT))
		return number;
	perf_put_meter(source, number, request);
	return meter->trouble == EOPNOTSUPP ? -EBUSY : -meter->trouble;
}

/* A guest-only count stands still between runs. */
static uint64_t perf_read_meter(struct vpmu_host_source *source, int meter)
{
	return perf_of(source)->meters[meter].count;
}

static void set_timer(struct perf_source *perf, uint64_t ns)
{
	/* On the thread's own clock, so that a halted vCPU sleeps on. */
	if (ns != perf->timer_ns)
		kick_timer_set(&perf->source, &perf->timer, CLOCK_THREAD_CPUTIME_ID, ns, true);
	perf->timer_ns = ns;
}

static void perf_before_run(struct vpmu_host_source *source)
{
	struct perf_source *perf = perf_of(source);
	bool retry = perf->may_retry, exits_wanted = false;
	uint64_t timer_ns = 0;

	/* Only now, since a manager pins a vCPU after making it. */
	if (!perf->settled)
		perf->host.kind = core_kind_settle();
	perf->settled = true;

	for_each_meter(meter, perf) {
		if (retry && meter->users && !meter->total.running)
			start_total(perf, meter);
	}
	perf->may_retry = false;
	for_each_meter(meter, perf) {
		if (!meter->users && !meter->total.running && !meter->alarm.running)
			continue;
		/* A far deadline stays so until the next review, which brings a retry. */
		if (retry || meter->alarm.running || meter->alarm_wanted ||
		    (source->deadlines_moved >> (meter - perf->meters) & 1))
			alarm_follow_deadline(perf, meter, retry);
		exits_wanted |= meter->each_entry && meter->total.running;
		if (meter->alarm_wanted && !meter->alarm.running)
			timer_ns = STAND_IN_NS;
		else if (!timer_ns)
			timer_ns = REVIEW_NS;
	}
	source->deadlines_moved = 0;
	set_timer(perf, timer_ns);
	if (exits_wanted && !perf->exits_wanted)
		exit_count_take(&perf->exits);
	perf->exits_wanted = exits_wanted;
}

static void fall_short(struct perf_source *perf, struct meter *meter)
{
	if (!source_fall_short(&perf->source, (int)(meter - perf->meters)) ||
	    meter->trouble == meter->trouble_told)
		return;
	meter->trouble_told = meter->trouble;
	source_spoil(&perf->source,
		     meter_explain(perf, meter, meter->trouble, "the guest's count of it is short")
			     .message);
}

/* Returns whether the host has rescheduled its events since the last time. */
static bool collect(struct perf_source *perf, struct meter *meter, uint64_t entries)
{
	uint64_t before = meter->total.count, gained, paid;

	meter->gained = 0;
	if (meter->total.running && !meter_still_runs(perf, &meter->total)) {
		meter_stop(perf, &meter->total);
		meter->trouble = TAKEN_AWAY;
		perf->may_retry = true;
	}
	if (!meter->total.running) {
		if (meter->users)
			fall_short(perf, meter);
		return false;
	}
	gained = meter->total.count - before;
	meter->owed += entries * meter->each_entry;
	paid = gained < meter->owed ? gained : meter->owed;
	meter->owed -= paid;
	meter->gained = gained - paid;
	meter->count += meter->gained;
	return meter->total.disturbed;
}

/* On another kind of core an event stands still, and nothing shows that it does. */
static void check_core_kind(struct perf_source *perf)
{
	if (core_kind_holds(&perf->host.kind))
		return;
	for_each_meter(meter, perf) {
		meter->trouble = ON_ANOTHER_KIND;
		fall_short(perf, meter);
	}
	leave_core_kind(perf);
}

/* Gives the host back the counters that the guest has stopped using. */
static void review(struct perf_source *perf)
{
	for_each_meter(meter, perf) {
		if (!meter->users)
			meter_stop(perf, &meter->total);
		if (!meter->alarm_wanted || !meter->users)
			meter_stop(perf, &meter->alarm);
	}
	perf->may_retry = true;
}

static bool perf_after_run(struct vpmu_host_source *source)
{
	struct perf_source *perf = perf_of(source);
	uint64_t now, entries;
	bool disturbed = false;

	if (!perf->timer_ns)
		return false;
	entries = perf->exits_wanted ? exit_count_take(&perf->exits) : 0;
	for_each_meter(meter, perf) {
		if (meter->users || meter->total.running)
			disturbed |= collect(perf, meter, entries);
	}
	now = clock_ns(CLOCK_MONOTONIC_COARSE);
	if (disturbed || now >= perf->review_at) {
		for_each_meter(meter, perf)
			alarm_check(perf, meter);
		check_core_kind(perf);
	}
	if (now >= perf->review_at) {
		perf->review_at = now + REVIEW_NS;
		review(perf);
	}
	return true;
}

static void perf_expect_entry(struct vpmu_host_source *source, bool user)
{
	for_each_meter(meter, perf_of(source))
		meter->owed += meter->offsets.entry[user] - meter->each_entry;
}

static void perf_discount_fault(struct vpmu_host_source *source, bool user)
{
	for_each_meter(meter, perf_of(source)) {
		uint64_t offset = meter->total.running ? meter->offsets.fault[user] : 0;

		offset -= offset < meter->each_entry ? offset : meter->each_entry;
		meter->count -= offset < meter->gained ? offset : meter->gained;
	}
}

static bool perf_can_count(struct vpmu_host_source *source, uint64_t events)
{
	struct host_event event;

	return host_pmu_translate(&perf_of(source)->host, events, &event);
}

static bool is_nearest_to_host(const struct vpmu_model *model)
{
	const struct vpmu_model *nearest = vpmu_host_model();
	const char *replaced = nearest ? vpmu_model_info(nearest)->replaces : NULL;

	return nearest == model || (replaced && vpmu_model_find(replaced) == model);
}

/* A similar CPU will do for codes that the user has named, but not for whatever the guest picks. */
static bool check_raw_codes(struct vpmu_host_source *source, struct vpmu_error *error)
{
	const struct vpmu_model *model = source->config.model;

	return !model || !filter_allows_any_raw(&source->filter) ||
	       (source->filter.other_raw_codes ? host_pmu_is(&perf_of(source)->host, model) :
						 is_nearest_to_host(model)) ||
	       host_refuse(
		       error,
		       "the codes of %s mean other events on this host, which has another PMU; take raw events out of the event filter",
		       vpmu_model_info(model)->name);
}

static bool perf_init(struct vpmu_host_source *source, struct vpmu_error *error)
{
	struct perf_source *perf = perf_of(source);
	cpu_set_t affinity;
	bool usable = host_pmu_enter(&perf->host, &affinity, error) &&
		      check_raw_codes(source, error) &&
		      offsets_measure(&perf->host, source->config.kvm_fd, error);

	host_pmu_leave(&perf->host, &affinity);
	if (!usable)
		return false;
	if (source->config.vcpu_fd)
		exit_count_open(&perf->exits, source->config.vcpu_fd);
	source->privileges = perf->host.privileges;
	if (!(source->privileges & VPMU_IN_KERNEL))
		source_say(
			source,
			"this process may count only user mode, so events that include a guest's kernel are absent; '" OPEN_THE_COUNTERS
			"' allows them");
	perf->may_retry = true;
	return true;
}

static void perf_destroy(struct vpmu_host_source *source)
{
	struct perf_source *perf = perf_of(source);

	for_each_meter(meter, perf)
		meter_close(perf, meter);
	exit_count_close(&perf->exits);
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
	.expect_entry = perf_expect_entry,
	.discount_fault = perf_discount_fault,
};
