// SPDX-License-Identifier: MIT
#include "sources/perf-alarm.h"
#include "sources/channel.h"
#include "sources/log.h"

/* No event happens this many times between reviews, so a deadline further off needs no alarm. */
#define FAR_OFF (UINT64_C(1) << 33)
#define SILENT_PERIOD (UINT64_C(1) << 46)
#define SHORT_DISTANCE 64
/* More events than an interrupt handler takes to reload its counter. */
#define LONG_PERIOD 20000

static void say_it_is_late(struct perf_source *perf, const struct meter *meter, int trouble)
{
	source_say(&perf->source, "%s",
		   meter_explain(perf, meter, trouble,
				 "its overflow interrupts are up to a timer tick late")
			   .message);
}

static void set_alarm(struct perf_source *perf, struct meter *meter, uint64_t distance)
{
	meter->alarm_period = perf_counter_set_period(&meter->alarm, distance);
	meter->alarm_at = meter->total.count + meter->alarm_period;
	meter->alarm_rang = false;
	if (meter->alarm_period)
		return;
	say_it_is_late(perf, meter, errno);
	meter_stop(perf, &meter->alarm);
}

/* After it has rung it goes on with the same period, and the guest mostly wants it again by then.
 */
static void quieten(struct perf_source *perf, struct meter *meter)
{
	if (meter->alarm_rang || meter->alarm_period < LONG_PERIOD) {
		set_alarm(perf, meter, SILENT_PERIOD);
	} else {
		meter->alarm_rang = true;
		meter->alarm_at += meter->alarm_period;
	}
}

/* An alarm that is early is left alone: its kick costs less than following every change. */
static void aim(struct perf_source *perf, struct meter *meter, uint64_t distance)
{
	int64_t ahead = (int64_t)(meter->alarm_at - meter->total.count);
	/* One that has rung is set even if it is right, since that also ends any throttling. */
	bool spent = ahead <= 0 || meter->alarm_rang;

	if (!meter->alarm_wanted) {
		if (ahead <= 0)
			quieten(perf, meter);
	} else if (!spent && ahead - 1 == (int64_t)distance && distance > SHORT_DISTANCE) {
		/* A credited instruction has moved the deadline. Leave room for many more. */
		set_alarm(perf, meter, distance / 2);
	} else if (spent ||
		   (ahead > (int64_t)distance && ahead > (int64_t)meter->alarm.least_period)) {
		set_alarm(perf, meter, distance);
	}
}

void alarm_follow_deadline(struct perf_source *perf, struct meter *meter, bool retry)
{
	uint64_t distance = source_distance(&perf->source, (int)(meter - perf->meters));
	bool wanted_before = meter->alarm_wanted;
	int trouble;

	meter->alarm_wanted = distance < FAR_OFF && meter->total.running;
	/* The alarm counts the offsets too. */
	distance += meter->owed + meter->each_entry;
	if (meter->alarm.running) {
		aim(perf, meter, distance);
	} else if (meter->alarm_wanted && (retry || !wanted_before)) {
		trouble = meter_start(perf, meter, &meter->alarm);
		if (trouble)
			say_it_is_late(perf, meter, trouble);
		else
			set_alarm(perf, meter, distance);
	}
}

void alarm_check(struct perf_source *perf, struct meter *meter)
{
	if (!meter->alarm.running || meter_still_runs(perf, &meter->alarm))
		return;
	meter_stop(perf, &meter->alarm);
	perf->may_retry = true;
	if (meter->alarm_wanted)
		say_it_is_late(perf, meter, TAKEN_AWAY);
}
