// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/census.h"
#include "monitor/error.h"
#include "monitor/measurement.h"
#include "monitor/probes.h"
#include "monitor/sampler.h"
#include "monitor/scope.h"

#define TURN_NS 10000000
#define CENSUS_FLAGS (START_CENSUS | START_AMOUNTS | START_REASONS)

_Static_assert(CONTROL_MAX_EVENTS <= VPMU_MAX_MEASURED, "a census cannot take all events");

static bool check_census(const struct monitor_vm *vm, const struct control_start *start,
			 struct control_error *error)
{
	if (!(start->flags & START_CENSUS) || start->period ||
	    start->event_count > start->events_at_once)
		return control_refuse(error, CONTROL_BAD_REQUEST,
				      "a census has no period, and counts all its events at once");
	if (!vm->cpus || !vm->cpus->emulator)
		return control_refuse(error, CONTROL_FAILED,
				      "only an emulated VM can count every instruction");
	if ((start->flags & START_REASONS) &&
	    !((start->flags & START_AMOUNTS) && vm->cpus->cycle_ticks))
		return control_refuse(error, CONTROL_BAD_REQUEST,
				      "reasons need amounts and a core");
	return !vm->census ||
	       control_refuse(error, CONTROL_FAILED,
			      "another client is counting every instruction; end that one first");
}

static bool check_scope(const struct measurement *measurement, const struct control_start *start,
			struct control_error *error)
{
	const struct monitor_vm *vm = measurement->vm;

	if (!start->pid || (start->flags & START_SCOPED) == START_SCOPED ||
	    start->event_count > start->events_at_once || !measurement->layout.probes[PROBE_MAP])
		return control_refuse(
			error, CONTROL_BAD_REQUEST,
			"a scope is of one kind, and of a process whose mappings are probed");
	return (vm->cpus->emulator && !vm->probe_users) ||
	       control_refuse(error, CONTROL_FAILED,
			      "only an emulated VM's first client can measure a part of a command");
}

static bool check_start(const struct measurement *measurement, const struct control_start *start,
			struct control_error *error)
{
	const struct monitor_vm *vm = measurement->vm;

	if (measurement->context)
		return control_refuse(error, CONTROL_BAD_REQUEST,
				      "a client starts one measurement");
	if (start->flags & ~(START_SPLIT | START_CHAINS | CENSUS_FLAGS | START_SCOPED |
			     START_AT_ENTRY | START_INTO_CALLER))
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
	if (start->pid && !(measurement->described && vm->held && vm->config.set_probes &&
			    vm->cpus && vm->cpus->config.probes))
		return control_refuse(error, CONTROL_FAILED,
				      "this VM's processes cannot be followed");
	if ((start->flags & START_SCOPED) && !check_scope(measurement, start, error))
		return false;
	return !(start->flags & CENSUS_FLAGS) || check_census(vm, start, error);
}

static bool program(struct measurement *measurement, struct vpmu_error *error)
{
	const struct control_start *start = &measurement->start;
	struct vpmu_set_config turn = { sizeof(turn), VPMU_SWITCH_ON_TIME, TURN_NS, false, 0 };

	for (unsigned int i = 0; i < start->event_count; i++) {
		const struct control_event *event = &start->events[i];
		struct vpmu_pmc pmc = { .size = sizeof(pmc),
					.flags = start->flags & START_SPLIT ? VPMU_PMC_SPLIT : 0,
					.pmd = i,
					.selector = { event->sum.set, event->filter } };
		uint16_t set = i / start->events_at_once;
		bool opens_turn =
			start->event_count > start->events_at_once && !(i % start->events_at_once);

		memcpy(pmc.terms, event->sum.terms, sizeof(pmc.terms));
		if ((opens_turn &&
		     !vpmu_context_add_set(measurement->context, set, &turn, error)) ||
		    !vpmu_context_write_pmc(measurement->context, set, i, &pmc, error))
			return false;
	}
	return true;
}

static void use_probes(struct measurement *measurement)
{
	if (!measurement->uses_probes)
		probes_set(measurement->vm, &measurement->layout);
	measurement->uses_probes = true;
}

static void share_layout(struct measurement *measurement)
{
	if (!measurement->described)
		return;
	if (measurement->sampler)
		sampler_set_layout(measurement->sampler, &measurement->layout);
	if (!measurement->census)
		return;
	census_set_layout(measurement->census, &measurement->layout);
	use_probes(measurement);
}

bool measurement_describe(struct measurement *measurement, const struct linux_layout *layout,
			  struct control_error *error)
{
	if (measurement->described)
		return control_refuse(error, CONTROL_BAD_REQUEST,
				      "the guest has been described already");
	measurement->layout = *layout;
	measurement->described = true;
	share_layout(measurement);
	return true;
}

static bool add_profiler(struct measurement *measurement, struct control_error *error)
{
	const struct control_start *start = &measurement->start;

	if (start->period)
		measurement->sampler = sampler_new(measurement->vm, start, measurement->queue);
	else if (start->flags & START_CENSUS)
		measurement->vm->census = measurement->census =
			census_new(start, measurement->queue);
	else
		return true;
	share_layout(measurement);
	return measurement->sampler || measurement->census ||
	       control_refuse(error, CONTROL_FAILED, "out of memory");
}

bool measurement_start(struct measurement *measurement, const struct control_start *request,
		       struct control_error *error)
{
	const struct control_start *start = &measurement->start;
	struct vpmu_context_config config = { .size = sizeof(config), .sample = sampler_take };

	if (!check_start(measurement, request, error))
		return false;
	measurement->start = *request;
	if (!add_profiler(measurement, error))
		return false;
	config.opaque = measurement->sampler;
	if (start->pid)
		config.mode = start->period ? VPMU_SAMPLE_TASK : VPMU_COUNT_TASK;
	else
		config.mode = start->period ? VPMU_SAMPLE_VM : VPMU_COUNT_VM;
	measurement->context = vpmu_context_new(&config, &error->text);
	if (!measurement->context || !program(measurement, &error->text) ||
	    (start->period &&
	     !sampler_start(measurement->sampler, measurement->context, &error->text)))
		return false;
	if (start->pid)
		use_probes(measurement);
	if (start->flags & START_SCOPED) {
		measurement->vm->scope = measurement->scope =
			scope_new(measurement->vm, start, measurement->context, measurement->queue);
		if (!measurement->scope)
			return control_refuse(error, CONTROL_FAILED, "out of memory");
	}
	return vpmu_context_attach(measurement->context, measurement->vm->machine, start->pid,
				   start->pid ? VPMU_ATTACH_CHILDREN : 0, &error->text) &&
	       ((start->flags & START_AT_ENTRY) ||
		vpmu_context_start(measurement->context, 0, start->pid ? VPMU_START_AT_EXEC : 0,
				   &error->text));
}

/* After a read has failed. Each event's PMC has the event's own index. Returns false. */
static bool blame_event(struct vpmu_context *context, struct control_error *error)
{
	struct vpmu_refusal refusal = { .size = sizeof(refusal) };

	if (!vpmu_context_refusal(context, &refusal))
		return false;
	error->event = refusal.pmc;
	if (refusal.error != -ENOTSUP)
		return control_refuse(error, CONTROL_NO_COUNTER_LEFT,
				      "vCPU %u has no counter left for this event", refusal.cpu);
	if (refusal.of_split)
		return control_refuse(error, CONTROL_CANNOT_SPLIT,
				      "vCPU %u cannot split this event", refusal.cpu);
	return control_refuse(error, CONTROL_CANNOT_COUNT, "vCPU %u cannot count this event",
			      refusal.cpu);
}

static bool read_row(struct measurement *measurement, unsigned int event, int cpu,
		     struct control_count *row, struct control_error *error)
{
	struct vpmu_reading reading = { .size = sizeof(reading) };

	if (!vpmu_context_read(measurement->context, event / measurement->start.events_at_once,
			       event, cpu, &reading, &error->text))
		return blame_event(measurement->context, error);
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

bool measurement_confirm_start(struct measurement *measurement, struct control_error *error)
{
	struct control_count row;

	measurement->started_ns = measurement->vm->now_ns;
	return read_row(measurement, 0, VPMU_ALL_CPUS, &row, error);
}

bool measurement_take_entries(struct measurement *measurement, const struct control_entries *answer,
			      struct control_error *error)
{
	if (!measurement->scope || measurement->stopped || !measurement->vm->held)
		return control_refuse(error, CONTROL_BAD_REQUEST, "nothing waits for entries");
	return scope_take_entries(measurement->scope, answer) ||
	       control_refuse(error, CONTROL_FAILED, "too many functions have that name");
}

static bool report_scope(struct scope *scope, struct control_error *error)
{
	const char *failure = scope_report(scope);

	return !failure || control_refuse(error, CONTROL_FAILED, "%s", failure);
}

static bool report_census(struct census *census, struct control_counts *counts,
			  struct control_error *error)
{
	const char *failure = census_report(census, counts);

	return !failure || control_refuse(error, CONTROL_FAILED,
					  "%s; record less, or leave out --exact", failure);
}

bool measurement_send_counts(struct measurement *measurement, enum control_type type,
			     struct control_error *error)
{
	const struct monitor_vm *vm = measurement->vm;
	size_t per_event = vm->cpus_ever + 1, rows = measurement->start.event_count * per_event;
	size_t size = sizeof(struct control_counts) + rows * sizeof(struct control_count);
	struct control_counts *counts = calloc(1, size);
	bool good = true;

	if (!counts)
		return control_refuse(error, CONTROL_FAILED, "out of memory");
	if (vm->now_ns > measurement->started_ns)
		counts->elapsed_ns = vm->now_ns - measurement->started_ns;
	if (measurement->sampler)
		sampler_report(measurement->sampler, counts);
	if (measurement->scope && type != CONTROL_COUNT)
		good = report_scope(measurement->scope, error);
	if (good && measurement->census)
		good = report_census(measurement->census, counts, error);
	for (size_t i = 0; good && i < rows; i++)
		good = read_row(measurement, i / per_event, (int)(i % per_event) - 1,
				&counts->rows[i], error);
	if (good)
		send_queue_add(measurement->queue, type, counts, size);
	free(counts);
	return good;
}

void measurement_stop(struct measurement *measurement)
{
	if (measurement->context)
		vpmu_context_detach(measurement->context);
	if (measurement->vm->census == measurement->census)
		measurement->vm->census = NULL;
	if (measurement->scope)
		scope_stop(measurement->scope);
	measurement->stopped = true;
}

void measurement_destroy(struct measurement *measurement)
{
	measurement_stop(measurement);
	if (measurement->uses_probes)
		probes_release(measurement->vm);
	scope_free(measurement->scope);
	vpmu_context_unref(measurement->context);
	sampler_free(measurement->sampler);
	census_free(measurement->census);
}

static bool is_running(const struct measurement *measurement)
{
	return measurement->context && !measurement->stopped;
}

bool measurement_is_profiling(const struct measurement *measurement)
{
	return is_running(measurement) &&
	       (measurement->sampler || measurement->census || measurement->scope);
}

bool measurement_takes_turns(const struct measurement *measurement)
{
	return is_running(measurement) &&
	       measurement->start.event_count > measurement->start.events_at_once;
}
