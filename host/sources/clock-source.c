// SPDX-License-Identifier: MIT
/* The clock source: cycles and reference cycles are the vCPU thread's time, at the TSC's rate. */
#include <signal.h>

#include "sources/channel.h"
#include "sources/clock-source.h"
#include "sources/error.h"
#include "sources/kick-timer.h"
#include "sources/log.h"

#define CLOCK_EVENTS (VPMU_EVENT_BIT(VPMU_EVENT_CYCLES) | VPMU_EVENT_BIT(VPMU_EVENT_REF_CYCLES))
#define THE_METER 0
#define LONGEST_WAIT_MS 60000

/*
 * Reading a thread's time is a system call, and a timer on it fires only on the host's tick. But
 * that time runs no faster than the wall's, so no deadline can pass before @check_at.
 */
struct clock_source {
	struct vpmu_host_source source;
	clockid_t thread_clock;
	bool started;
	uint64_t start_ns;
	uint64_t running_ns;
	bool stale; /* the guest has run since @running_ns was read */

	int64_t check_at; /* on CLOCK_MONOTONIC; 0 for never */
	uint64_t wait_ns, running_ns_before_wait;
	bool mostly_halted;
	struct kick_timer wall_timer, thread_timer;
};

static struct clock_source *clock_of(struct vpmu_host_source *source)
{
	return (struct clock_source *)source;
}

bool clock_source_fits(const struct vpmu_model *model)
{
	return !model || vpmu_model_info(model)->vendor == VPMU_VENDOR_INTEL;
}

static bool clock_init(struct vpmu_host_source *source, struct vpmu_error *error)
{
	if (!clock_source_fits(source->config.model))
		return host_refuse(
			error,
			"%sthe clock source has only cycles, and %s cannot tell a guest so; choose an Intel PMU such as skylake, or emulate with TCG",
			source->config.kind == VPMU_HOST_SOURCE_AUTO ?
				"this host has no performance counters, " :
				"",
			vpmu_model_info(source->config.model)->name);
	if (!source->config.tsc_khz)
		return host_refuse(error, "the guest's TSC rate is unknown; set it in the VMM");
	if (filter_allows_any_raw(&source->filter))
		return host_refuse(
			error,
			"the clock source has no raw events; take them out of the event filter");
	return true;
}

static void clock_destroy(struct vpmu_host_source *source)
{
	kick_timer_free(&clock_of(source)->wall_timer);
	kick_timer_free(&clock_of(source)->thread_timer);
}

static bool clock_can_count(struct vpmu_host_source *source, uint64_t events)
{
	(void)source;
	return !(events & ~CLOCK_EVENTS) && events != CLOCK_EVENTS;
}

static int clock_get_meter(struct vpmu_host_source *source, const struct request *request)
{
	(void)request;
	source_say(
		source,
		"counting by the clock: cycles are the vCPU's running time, user and kernel time cannot be split, and other events are absent");
	return THE_METER;
}

static uint64_t running_ns(struct clock_source *clock)
{
	if (clock->stale) {
		uint64_t now = clock_ns(clock->thread_clock);

		/* A thread's clock ends with it. */
		if (now)
			clock->running_ns = now - clock->start_ns;
	}
	clock->stale = false;
	return clock->running_ns;
}

static uint64_t clock_read_meter(struct vpmu_host_source *source, int meter)
{
	uint64_t ns = running_ns(clock_of(source)), khz = source->config.tsc_khz;

	(void)meter;
	return ns / NS_PER_MS * khz + ns % NS_PER_MS * khz / NS_PER_MS;
}

static void wait_for(struct clock_source *clock, uint64_t cycles)
{
	struct vpmu_host_source *source = &clock->source;
	uint64_t khz = source->config.tsc_khz, ns = LONGEST_WAIT_MS * NS_PER_MS;
	int64_t check_at;

	if (cycles / khz < LONGEST_WAIT_MS)
		ns = cycles / khz * NS_PER_MS + cycles % khz * NS_PER_MS / khz + 1;
	check_at = clock_ns(CLOCK_MONOTONIC) + (int64_t)ns;
	/* A kick that comes early costs less than moving the timer on every access. */
	if (clock->check_at && clock->check_at <= check_at)
		return;

	clock->check_at = check_at;
	clock->wait_ns = ns;
	clock->running_ns_before_wait = running_ns(clock);
	/* The wall's timer would wake a halted vCPU over and over, never getting any nearer. */
	if (clock->mostly_halted)
		kick_timer_set(source, &clock->thread_timer, clock->thread_clock, ns, false);
	else
		kick_timer_set(source, &clock->wall_timer, CLOCK_MONOTONIC, ns, false);
	clock->mostly_halted = false;
}

static bool is_time_to_check(const struct clock_source *clock)
{
	return clock->check_at && clock_ns(CLOCK_MONOTONIC) >= clock->check_at;
}

static void clock_before_run(struct vpmu_host_source *source)
{
	struct clock_source *clock = clock_of(source);
	uint64_t distance;

	if (!clock->started) {
		pthread_getcpuclockid(source->thread, &clock->thread_clock);
		clock->start_ns = clock_ns(clock->thread_clock);
		clock->started = true;
	}
	/* The VMM may have taken the timer's kick for one of its own. */
	if (is_time_to_check(clock))
		pthread_kill(source->thread, source->config.kick_signal);
	if (!source->deadlines_moved)
		return;
	source->deadlines_moved = 0;
	distance = source_distance(source, THE_METER);
	if (distance != NO_DEADLINE)
		wait_for(clock, distance);
}

static bool clock_after_run(struct vpmu_host_source *source)
{
	struct clock_source *clock = clock_of(source);

	clock->stale = true;
	if (!is_time_to_check(clock))
		return false;
	clock->check_at = 0;
	clock->mostly_halted =
		running_ns(clock) - clock->running_ns_before_wait < clock->wait_ns / 4;
	note_moved_deadline(source, THE_METER);
	return true;
}

const struct backend clock_backend = {
	.kind = VPMU_HOST_SOURCE_CLOCK,
	.fidelity = VPMU_FIDELITY_TIMED,
	.size = sizeof(struct clock_source),
	.init = clock_init,
	.destroy = clock_destroy,
	.can_count = clock_can_count,
	.get_meter = clock_get_meter,
	.read_meter = clock_read_meter,
	.before_run = clock_before_run,
	.after_run = clock_after_run,
};
