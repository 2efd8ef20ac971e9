// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>

#include "core/counter.h"
#include "core/interrupt.h"
#include "core/register-file.h"

static bool is_running(const struct input *input)
{
	return input->channel != NO_CHANNEL && !input->setup.held;
}

static uint64_t source_total(const struct vpmu *pmu, const struct input *input)
{
	return pmu->config.source_ops->total(pmu->config.source, input->channel);
}

static uint64_t gain_of(const struct vpmu *pmu, const struct input *input)
{
	return is_running(input) ? source_total(pmu, input) - input->seen : 0;
}

uint64_t events_to_overflow(const struct vpmu_model *model, unsigned int width, uint64_t value)
{
	uint64_t highest = LOW_BITS(width);
	uint64_t last = model->family->overflows_while_negative ? highest / 2 : highest;

	return ((last - value) & highest) + 1;
}

/* The events that it can take without overflowing. */
static uint64_t room_in(const struct counter *counter)
{
	return counter->overflows_on_each ? 0 : counter->until_overflow - 1;
}

/* The threads that feed a counter share the distance, so that none passes it unnoticed. */
static void arm_overflow(struct vpmu *pmu, unsigned int index)
{
	const struct register_file *file = pmu->file;
	uint64_t room = room_in(&file->counters[index]);
	/* A source takes no deadline 2^63 away, so such an overflow is reached in stages. */
	uint64_t share = room < INT64_MAX ? room + 1 : INT64_MAX;
	unsigned int feeders = 0;

	for_each_bit(thread, file->present)
		feeders += is_running(&file->threads[thread]->inputs[index]);
	if (feeders > 1)
		share = share > feeders ? share / feeders : 1;
	for_each_bit(thread, file->reachable) {
		struct vpmu *feeder = file->threads[thread];
		struct input *input = &feeder->inputs[index];

		if (!is_running(input))
			continue;
		input->share = share;
		feeder->config.source_ops->arm(feeder->config.source, input->channel,
					       input->seen + share);
	}
}

static void advance(const struct vpmu_model *model, struct counter *counter, uint64_t events)
{
	counter->counted += events;
	counter->value = (counter->value + events) & LOW_BITS(counter->width);
	if (events <= room_in(counter)) {
		counter->until_overflow -= events;
	} else {
		counter->until_overflow = events_to_overflow(model, counter->width, counter->value);
		counter->overflows++;
	}
}

struct counter counter_peek(const struct vpmu *pmu, unsigned int index)
{
	const struct register_file *file = pmu->file;
	struct counter counter = file->counters[index];
	uint64_t gained = 0;

	for_each_bit(thread, file->reachable)
		gained += gain_of(file->threads[thread], &file->threads[thread]->inputs[index]);
	advance(pmu->config.model, &counter, gained);
	return counter;
}

static void note_overflow(struct vpmu *pmu, unsigned int index)
{
	pmu->file->overflowed |= (uint32_t)BIT(index);
	for_each_bit(thread, pmu->file->reachable) {
		struct vpmu *each = pmu->file->threads[thread];

		each->interrupting |=
			(uint32_t)bits_if(each->inputs[index].setup.interrupts, BIT(index));
	}
}

static void catch_up(struct vpmu *pmu, unsigned int index)
{
	struct register_file *file = pmu->file;
	struct counter *counter = &file->counters[index];
	uint64_t overflows = counter->overflows, gained = 0;
	bool due = false;

	for_each_bit(thread, file->reachable) {
		struct input *input = &file->threads[thread]->inputs[index];
		uint64_t gain = gain_of(file->threads[thread], input);

		due |= gain && gain >= input->share;
		input->share -= gain;
		input->seen += gain;
		gained += gain;
	}
	if (!gained)
		return;
	advance(pmu->config.model, counter, gained);
	if (counter->overflows != overflows)
		note_overflow(pmu, index);
	if (due || counter->overflows != overflows)
		arm_overflow(pmu, index);
}

void counters_catch_up(struct vpmu *pmu, uint32_t counters)
{
	for_each_bit(index, counters & LOW_BITS(pmu->counter_count))
		catch_up(pmu, index);
}

uint64_t counter_read(struct vpmu *pmu, unsigned int index)
{
	catch_up(pmu, index);
	return pmu->file->counters[index].value;
}

void counter_overflow_after(struct vpmu *pmu, unsigned int index, uint64_t events)
{
	pmu->file->counters[index].until_overflow = events;
	arm_overflow(pmu, index);
}

void counter_write(struct vpmu *pmu, unsigned int index, uint64_t value)
{
	struct counter *counter = &pmu->file->counters[index];

	catch_up(pmu, index);
	counter->value = value;
	counter_overflow_after(pmu, index,
			       events_to_overflow(pmu->config.model, counter->width, value));
}

static uint32_t due_counters(const struct vpmu *pmu)
{
	uint32_t due = 0;

	for (unsigned int i = 0; i < pmu->counter_count; i++) {
		const struct input *input = &pmu->inputs[i];

		if (is_running(input) && gain_of(pmu, input) >= input->share)
			due |= (uint32_t)BIT(i);
	}
	return due;
}

/* Looks at every counter, so that those which one instruction overflows share an interrupt. */
static void deadline_reached(void *cookie)
{
	struct vpmu *pmu = cookie;
	bool requests;
	uint32_t due;

	pmu_enter(pmu);
	due = pmu->file->reachable == pmu->file->present ? UINT32_MAX : due_counters(pmu);
	requests = !pmu->awaits_stop && counters_concern_sibling(pmu, due);
	pmu->awaits_stop |= requests;
	if (!pmu->awaits_stop) {
		counters_catch_up(pmu, due);
		counters_report_overflows(pmu);
	}
	pmu_leave(pmu);
	if (requests)
		pmu->config.request_meeting(pmu->config.opaque);
}

static void name_absent_event(const struct vpmu *pmu, const struct counter_setup *setup)
{
	const struct event_row *row = model_find_event(pmu->config.model, setup->code);
	char name[160], qualifier[40] = "";

	if (setup->qualifier)
		snprintf(qualifier, sizeof(qualifier), " with config1=%#" PRIx64, setup->qualifier);
	snprintf(name, sizeof(name), "r%" PRIx64 "%s%s%s%s%s", setup->code, row ? " (" : "",
		 row ? (row->info.alias ? row->info.alias : row->info.name) : "", row ? ")" : "",
		 qualifier, setup->filter & VPMU_WITH_SIBLINGS ? " for all threads of a core" : "");
	pmu_name_absent(pmu, name);
}

static bool needs_a_model(const struct vpmu_base_event_info *row)
{
	return row->instrumentation == VPMU_INSTRUMENT_CACHES ||
	       row->instrumentation == VPMU_INSTRUMENT_PREDICTOR ||
	       row->instrumentation == VPMU_INSTRUMENT_CORE;
}

/* Whether a code that the source cannot count by its meaning may go to it as it is. */
static bool may_pass_raw(const struct vpmu_source_ops *ops, const struct input *input,
			 const struct vpmu_sum *sum)
{
	return ops->size > offsetof(struct vpmu_source_ops, open_raw) && ops->open_raw &&
	       !input->setup.qualifier &&
	       (!vpmu_sum_as_set(sum) || (sum->set & VPMU_NEVER_EMULATED) ||
		sum_has_event(sum, needs_a_model));
}

static void open_channel(struct vpmu *pmu, struct input *input)
{
	const struct counter_setup *setup = &input->setup;
	const struct vpmu_source_ops *ops = pmu->config.source_ops;
	struct vpmu_sum sum = setup->events ? SUM_OF_SET(setup->events) :
					      model_decode(pmu->config.model, setup->code);
	void *source = pmu->config.source;
	int channel;

	/* A physical counter may still take the code as it is. */
	if ((sum.set & VPMU_BY_CYCLE) &&
	    vpmu_source_fidelity(ops, source, VPMU_BY_CYCLE) == VPMU_FIDELITY_ABSENT)
		sum = SUM_OF_SET(0);
	channel = vpmu_source_open(ops, source, &sum, setup->filter, deadline_reached, pmu);
	if (channel < 0 && may_pass_raw(ops, input, &sum))
		channel = ops->open_raw(source, setup->code, setup->filter, deadline_reached, pmu);
	input->events = vpmu_sum_as_set(&sum);
	if (channel >= 0)
		input->channel = channel;
	else
		name_absent_event(pmu, &input->setup);
}

static void close_channel(struct vpmu *pmu, struct input *input)
{
	if (input->channel != NO_CHANNEL)
		pmu->config.source_ops->close(pmu->config.source, input->channel);
	input->channel = NO_CHANNEL;
}

static bool same_channel(const struct counter_setup *a, const struct counter_setup *b)
{
	return a->enabled == b->enabled && a->code == b->code && a->events == b->events &&
	       a->qualifier == b->qualifier && a->filter == b->filter;
}

static void reshape(struct vpmu *pmu, struct counter *counter, const struct counter_setup *setup)
{
	counter->overflows_on_each = setup->overflows_on_each;
	if (!setup->width || setup->width == counter->width)
		return;
	counter->width = setup->width;
	counter->value &= LOW_BITS(counter->width);
	counter->until_overflow =
		events_to_overflow(pmu->config.model, counter->width, counter->value);
}

static void apply_setup(struct vpmu *pmu, unsigned int index, const struct counter_setup *setup)
{
	struct counter *counter = &pmu->file->counters[index];
	struct input *input = &pmu->inputs[index];
	bool reopen = !same_channel(&input->setup, setup);

	if (!reopen && input->setup.held == setup->held &&
	    input->setup.interrupts == setup->interrupts &&
	    input->setup.records == setup->records && input->setup.width == setup->width &&
	    counter->overflows_on_each == setup->overflows_on_each)
		return;

	catch_up(pmu, index);
	input->setup = *setup;
	reshape(pmu, counter, setup);
	/* Drivers hold all counters around every reload, so a held counter keeps its channel. */
	if (reopen) {
		close_channel(pmu, input);
		if (setup->enabled)
			open_channel(pmu, input);
	}
	if (is_running(input))
		input->seen = source_total(pmu, input);
	else if (input->channel != NO_CHANNEL)
		pmu->config.source_ops->disarm(pmu->config.source, input->channel);
	arm_overflow(pmu, index);
}

void counters_follow_controls(struct vpmu *pmu)
{
	for_each_bit(thread, pmu->file->reachable) {
		struct vpmu *each = pmu->file->threads[thread];

		for (unsigned int i = 0; i < pmu->counter_count; i++) {
			struct counter_setup setup = counter_wanted_setup(each, i);

			apply_setup(each, i, &setup);
		}
	}
}

void counters_find_negative(struct vpmu *pmu)
{
	if (!pmu->config.model->family->overflows_while_negative)
		return;
	for (unsigned int i = 0; i < pmu->counter_count; i++) {
		if (counter_is_negative(pmu, i))
			note_overflow(pmu, i);
	}
}

void counters_report_overflows(struct vpmu *pmu)
{
	struct register_file *file = pmu->file;

	/* On a source with skid, freezing the counters can bring more overflows to light. */
	while (file->overflowed) {
		uint32_t counters = file->overflowed, interrupting[MAX_SHARING_THREADS] = { 0 };
		bool any = false;

		file->overflowed = 0;
		if (pmu_records(pmu))
			counters = pmu->config.model->family->record(pmu, counters);
		for_each_bit(thread, file->reachable) {
			interrupting[thread] = file->threads[thread]->interrupting;
			file->threads[thread]->interrupting = 0;
			any |= interrupting[thread] != 0;
		}
		pmu->config.model->family->overflow(pmu, counters, any);
		counters_follow_controls(pmu);
		for_each_bit(thread, file->reachable) {
			if (interrupting[thread])
				interrupt_raise(file->threads[thread], interrupting[thread]);
		}
	}
}

void inputs_close(struct vpmu *pmu)
{
	for (unsigned int i = 0; i < MAX_COUNTERS; i++) {
		close_channel(pmu, &pmu->inputs[i]);
		pmu->inputs[i] = (struct input){ .channel = NO_CHANNEL };
	}
	pmu->interrupting = 0;
}

void counters_clear(struct vpmu *pmu)
{
	const struct vpmu_model *model = pmu->config.model;
	struct register_file *file = pmu->file;

	for_each_bit(thread, file->reachable)
		inputs_close(file->threads[thread]);
	for (unsigned int i = 0; i < pmu->counter_count; i++) {
		unsigned int width = model_counter_width(model, i);

		file->counters[i] = (struct counter){
			.width = width,
			.until_overflow = events_to_overflow(model, width, 0),
		};
	}
	file->overflowed = 0;
}
