// SPDX-License-Identifier: MIT
#include <vpmu/context.h>
#include "measure/counting.h"

static bool take_counts(struct counting *counting, GBytes *counts)
{
	if (!counts)
		return false;
	g_bytes_unref(counting->previous);
	counting->previous = counting->latest;
	counting->latest = counts;
	return true;
}

static bool follow(struct counting *counting, GError **error)
{
	gint64 interval = counting->interval_ms * G_TIME_SPAN_MILLISECOND;

	for (gint64 due = g_get_monotonic_time() + interval;;) {
		gint64 left = (due - g_get_monotonic_time() + 999) / G_TIME_SPAN_MILLISECOND;

		if (!target_wait(&counting->target, interval ? (int)MAX(left, 0) : -1))
			return true;
		if (!interval || g_get_monotonic_time() < due)
			continue;
		if (take_counts(counting, target_count(&counting->target)) &&
		    !counting->on_interval(counting->opaque, error))
			return false;
		due = MAX(due + interval, g_get_monotonic_time());
	}
}

static bool take_data(void *opaque, enum control_type type, const void *payload, size_t size)
{
	struct counting *counting = opaque;

	if (type == CONTROL_FILE || type == CONTROL_FILE_PAGE)
		return guest_files_take(&counting->files, type, payload, size);
	return scope_take(&counting->target.scope, type, payload, size);
}

static bool open_scope(struct counting *counting, struct control_start *start, GError **error)
{
	struct target *target = &counting->target;

	if (!scope_is_set(&target->scope))
		return true;
	start->flags |= scope_open(&target->scope, &counting->files);
	target->control.on_data = take_data;
	target->control.opaque = counting;
	return guest_files_init(&counting->files, code_new(), &target->config, true, error);
}

bool counting_measure(void *opaque, GError **error)
{
	struct counting *counting = opaque;
	struct control_start start = { .flags = counting->split ? START_SPLIT : 0 };

	if (!target_choose_events(&counting->target, &start, error) ||
	    !open_scope(counting, &start, error))
		return false;
	counting->counted_events = start.event_count;
	counting->started = target_start(&counting->target, &start);
	if (!counting->started)
		return true;
	if (!follow(counting, error))
		return false;
	counting->complete = take_counts(counting, target_stop(&counting->target));
	return true;
}

double counting_seconds(const struct counting *counting)
{
	const struct control_counts *counts = g_bytes_get_data(counting->latest, NULL);

	return (double)counts->elapsed_ns / 1e9;
}

/* Each event has a column for its total, and then one for each vCPU. */
static size_t columns_in(const struct counting *counting, GBytes *counts)
{
	size_t bytes = counts ? g_bytes_get_size(counts) - sizeof(struct control_counts) : 0;

	return bytes / sizeof(struct control_count) / counting->counted_events;
}

size_t counting_cpus(const struct counting *counting)
{
	return MAX(columns_in(counting, counting->latest), 1) - 1;
}

/* A vCPU that came later has counted nothing. */
static struct control_count row_in(const struct counting *counting, GBytes *bytes, size_t counted,
				   size_t column)
{
	size_t columns = columns_in(counting, bytes);
	const struct control_counts *counts = bytes ? g_bytes_get_data(bytes, NULL) : NULL;

	return counts && column < columns ? counts->rows[counted * columns + column] :
					    (struct control_count){ 0 };
}

static struct control_count gain(struct control_count now, struct control_count before)
{
	now.count -= before.count;
	now.user -= before.user;
	now.kernel -= before.kernel;
	now.interrupt -= before.interrupt;
	now.running_ns -= before.running_ns;
	now.enabled_ns -= before.enabled_ns;
	return now;
}

static bool is_counted(const struct target *target, guint event)
{
	return target_fidelity(target, &g_array_index(target->events, struct event, event)) !=
	       VPMU_FIDELITY_ABSENT;
}

static struct control_count count_in(const struct region *region, size_t counted)
{
	const struct part_count *part = &region->counts[counted];

	/* No time may have passed on a clock that moves in steps. */
	return (struct control_count){ .count = part->count,
				       .user = part->user,
				       .kernel = part->kernel,
				       .interrupt = part->interrupt,
				       .running_ns = MAX(region->running_ns, 1),
				       .enabled_ns = MAX(region->running_ns, 1) };
}

static struct control_count gain_since(const struct counting *counting, GBytes *before, guint event,
				       int32_t cpu)
{
	size_t column = cpu == VPMU_ALL_CPUS ? 0 : cpu + 1, counted = 0;
	struct control_count row = { 0 };

	for (guint i = 0; i < event; i++)
		counted += is_counted(&counting->target, i);
	if (is_counted(&counting->target, event) && counting->region)
		row = count_in(counting->region, counted);
	else if (is_counted(&counting->target, event))
		row = gain(row_in(counting, counting->latest, counted, column),
			   row_in(counting, before, counted, column));
	row.cpu = cpu;
	return row;
}

struct control_count counting_row(const struct counting *counting, guint event, int32_t cpu)
{
	return gain_since(counting, counting->previous, event, cpu);
}

struct control_count counting_total(const struct counting *counting, guint event)
{
	return gain_since(counting, NULL, event, VPMU_ALL_CPUS);
}

bool counting_select(struct counting *counting, guint index)
{
	const GPtrArray *regions = counting->target.scope.regions;

	counting->region = regions && index < regions->len ? regions->pdata[index] : NULL;
	return counting->region || (!regions && !index);
}
