// SPDX-License-Identifier: MIT
/* The context that a client asks for, and its results. */
#include <stdlib.h>

#include "monitor/diagnosis.h"
#include "monitor/error.h"
#include "monitor/monitor.h"
#include "monitor/sampler.h"

#define TURN_NS 10000000

static bool check_start(const struct client *client, const struct control_start *start,
			struct control_error *error)
{
	const struct vpmu_monitor *monitor = client->monitor;

	if (client->context)
		return control_refuse(error, CONTROL_BAD_REQUEST,
				      "a client starts one measurement");
	if (start->flags & ~(START_SPLIT | START_CHAINS))
		return control_refuse(error, CONTROL_BAD_REQUEST, "unknown flags %#x",
				      start->flags);
	if (!start->events_at_once || !start->event_count ||
	    start->event_count > (start->period ? 1 : CONTROL_MAX_EVENTS))
		return control_refuse(error, CONTROL_BAD_REQUEST,
				      "count 1 to %d events, or sample one", CONTROL_MAX_EVENTS);
	if ((start->period && start->period < CONTROL_LEAST_PERIOD) ||
	    start->period > CONTROL_MOST_PERIOD || start->random_mask > start->period)
		return control_refuse(error, CONTROL_BAD_REQUEST,
				      "a period is from %d to 2^62, and at least its random part",
				      CONTROL_LEAST_PERIOD);
	if (start->pid && !(client->described && monitor->held && monitor->config.set_probes &&
			    monitor->cpus && monitor->cpus->config.probes))
		return control_refuse(error, CONTROL_FAILED,
				      "this VM's processes cannot be followed");
	return true;
}

static bool program(struct client *client, struct vpmu_error *error)
{
	const struct control_start *start = &client->start;
	struct vpmu_set_config turn = { sizeof(turn), VPMU_SWITCH_ON_TIME, TURN_NS, false, 0 };

	for (unsigned int i = 0; i < start->event_count; i++) {
		struct vpmu_pmc pmc = { .size = sizeof(pmc),
					.flags = start->flags & START_SPLIT ? VPMU_PMC_SPLIT : 0,
					.pmd = i,
					.selector = start->events[i] };
		uint16_t set = i / start->events_at_once;
		bool opens_turn =
			start->event_count > start->events_at_once && !(i % start->events_at_once);

		if ((opens_turn && !vpmu_context_add_set(client->context, set, &turn, error)) ||
		    !vpmu_context_write_pmc(client->context, set, i, &pmc, error))
			return false;
	}
	return true;
}

static void set_probes(struct vpmu_monitor *monitor, const struct linux_layout *layout)
{
	if (monitor->probing)
		return;
	monitor->probing = true;
	monitor->probed = *layout;
	monitor->config.set_probes(monitor->config.opaque, layout->probes, PROBES);
}

bool measurement_start(struct client *client, struct control_error *error)
{
	const struct control_start *start = &client->start;
	struct vpmu_context_config config = { .size = sizeof(config),
					      .opaque = client,
					      .sample = sampler_take };

	if (!check_start(client, &client->request.start, error))
		return false;
	client->start = client->request.start;
	if (start->pid)
		config.mode = start->period ? VPMU_SAMPLE_TASK : VPMU_COUNT_TASK;
	else
		config.mode = start->period ? VPMU_SAMPLE_VM : VPMU_COUNT_VM;
	client->context = vpmu_context_new(&config, &error->text);
	if (!client->context || !program(client, &error->text) ||
	    (start->period && !sampler_start(client, &error->text)))
		return false;
	if (start->pid)
		set_probes(client->monitor, &client->layout);
	return vpmu_context_attach(client->context, client->monitor->machine, start->pid,
				   start->pid ? VPMU_ATTACH_CHILDREN : 0, &error->text) &&
	       vpmu_context_start(client->context, 0, start->pid ? VPMU_START_AT_EXEC : 0,
				  &error->text);
}

static bool read_row(struct client *client, unsigned int event, int cpu, struct control_count *row,
		     struct control_error *error)
{
	struct vpmu_reading reading = { .size = sizeof(reading) };

	if (client->failed) {
		*error = client->failure;
		return false;
	}
	if (!vpmu_context_read(client->context, event / client->start.events_at_once, event, cpu,
			       &reading, &error->text))
		return false;
	*row = (struct control_count){ .event = event,
				       .cpu = cpu,
				       .count = reading.count,
				       .user = reading.user,
				       .kernel = reading.kernel,
				       .interrupt = reading.interrupt,
				       .running_ns = reading.set_active_ns,
				       .enabled_ns = reading.active_ns };
	return true;
}

bool measurement_check(struct client *client, struct control_error *error)
{
	struct control_count row;

	return read_row(client, 0, VPMU_ALL_CPUS, &row, error);
}

void measurement_diagnose(struct client *client, const struct vpmu_monitor_cpu *cpu)
{
	struct control_error error = CONTROL_ERROR_INIT;

	if (!client->context || client->failed || measurement_check(client, &error))
		return;
	/* It will give no more counts, and its channels would be in the way of the trial. */
	vpmu_context_stop(client->context);
	vpmu_cpu_update(cpu->cpu);
	find_refused_event(&cpu->config, &client->start, &error);
	client->failure = error;
	client->failed = true;
}

bool measurement_send_counts(struct client *client, enum control_type type,
			     struct control_error *error)
{
	const struct vpmu_monitor *monitor = client->monitor;
	size_t per_event = monitor->cpus_ever + 1, rows = client->start.event_count * per_event;
	size_t size = sizeof(struct control_counts) + rows * sizeof(struct control_count);
	struct control_counts *counts = calloc(1, size);
	bool good = true;

	if (!counts)
		return control_refuse(error, CONTROL_FAILED, "out of memory");
	if (monitor->now_ns > client->started_ns)
		counts->elapsed_ns = monitor->now_ns - client->started_ns;
	if (client->sampler)
		sampler_report(client, counts);
	for (size_t i = 0; good && i < rows; i++)
		good = read_row(client, i / per_event, (int)(i % per_event) - 1, &counts->rows[i],
				error);
	if (good)
		client_send(client, type, counts, size);
	free(counts);
	return good;
}
