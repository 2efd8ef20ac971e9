// SPDX-License-Identifier: MIT
#include <errno.h>

#include "monitor/diagnosis.h"
#include "monitor/error.h"

/* What each of an event's channels leaves out: the whole, the user's part and the interrupts'. */
static const uint32_t left_out[] = { 0, VPMU_ANY_PRIVILEGE & ~VPMU_IN_USER,
				     VPMU_IN_USER | VPMU_IN_TASK };

#define PARTS (sizeof(left_out) / sizeof(*left_out))

struct trial {
	const struct vpmu_monitor_cpu_config *cpu;
	int channels[CONTROL_MAX_EVENTS * PARTS];
	size_t open;
};

static void never_due(void *cookie)
{
	(void)cookie;
}

static bool explain(struct control_error *error, unsigned int cpu, int result, bool is_part)
{
	if (result != -ENOTSUP)
		return control_refuse(error, CONTROL_NO_COUNTER_LEFT,
				      "vCPU %u has no counter left for this event", cpu);
	if (is_part)
		return control_refuse(error, CONTROL_CANNOT_SPLIT,
				      "vCPU %u cannot split this event", cpu);
	return control_refuse(error, CONTROL_CANNOT_COUNT, "vCPU %u cannot count this event", cpu);
}

static bool open_event(struct trial *trial, const struct control_event *event, bool split,
		       struct control_error *error)
{
	const struct vpmu_monitor_cpu_config *cpu = trial->cpu;

	for (size_t part = 0; !vpmu_sum_is_empty(&event->sum) && part < (split ? PARTS : 1);
	     part++) {
		uint32_t filter = event->filter & ~left_out[part];
		int channel;

		if (!(filter & VPMU_ANY_PRIVILEGE) || !(filter & VPMU_ANY_ACTIVITY))
			continue;
		channel = vpmu_source_open(cpu->source_ops, cpu->source, &event->sum, filter,
					   never_due, NULL);
		if (channel < 0)
			return explain(error, cpu->index, channel, part);
		trial->channels[trial->open++] = channel;
	}
	return true;
}

static void close_all(struct trial *trial)
{
	while (trial->open)
		trial->cpu->source_ops->close(trial->cpu->source, trial->channels[--trial->open]);
}

void find_refused_event(const struct vpmu_monitor_cpu_config *cpu,
			const struct control_start *start, struct control_error *error)
{
	struct trial trial = { .cpu = cpu };

	for (uint32_t i = 0; i < start->event_count; i++) {
		if (!(i % start->events_at_once))
			close_all(&trial);
		if (!open_event(&trial, &start->events[i], start->flags & START_SPLIT, error)) {
			error->event = i;
			break;
		}
	}
	close_all(&trial);
}
