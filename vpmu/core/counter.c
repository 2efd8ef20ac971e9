// SPDX-License-Identifier: MIT
/* Counters: values worked out on demand from a source's totals, and their overflows. */
#include <inttypes.h>
#include <stdio.h>

#include "core/quirk.h"

static bool is_running(const struct counter *counter)
{
	return counter->channel != NO_CHANNEL && !counter->setup.held;
}

static uint64_t source_total(const struct vpmu *pmu, const struct counter *counter)
{
	return pmu->config.source_ops->total(pmu->config.source, counter->channel);
}

uint64_t counter_events_to_overflow(const struct vpmu *pmu, unsigned int index, uint64_t value)
{
	uint64_t highest = counter_highest(pmu, index);
	uint64_t last = pmu->config.model->family->overflows_while_negative ? highest / 2 : highest;

	return ((last - value) & highest) + 1;
}

static void arm_overflow(struct vpmu *pmu, const struct counter *counter)
{
	pmu->config.source_ops->arm(pmu->config.source, counter->channel,
				    counter->seen + counter->until_overflow);
}

struct counter counter_peek(const struct vpmu *pmu, unsigned int index)
{
	struct counter counter = pmu->counters[index];
	uint64_t gained = is_running(&counter) ? source_total(pmu, &counter) - counter.seen : 0;

	counter.seen += gained;
	counter.counted += gained;
	counter.value = (counter.value + gained) & counter_highest(pmu, index);
	if (gained < counter.until_overflow) {
		counter.until_overflow -= gained;
	} else {
		counter.until_overflow = counter_events_to_overflow(pmu, index, counter.value);
		counter.overflows++;
	}
	return counter;
}

static void note_overflow(struct vpmu *pmu, unsigned int index)
{
	pmu->overflowed |= (uint32_t)BIT(index);
	pmu->interrupting |= (uint32_t)bits_if(pmu->counters[index].setup.interrupts, BIT(index));
}

static void catch_up(struct vpmu *pmu, unsigned int index)
{
	struct counter *counter = &pmu->counters[index];
	uint64_t overflows = counter->overflows;

	if (!is_running(counter))
		return;
	*counter = counter_peek(pmu, index);
	if (counter->overflows != overflows) {
		note_overflow(pmu, index);
		arm_overflow(pmu, counter);
	}
}

uint64_t counter_read(struct vpmu *pmu, unsigned int index)
{
	catch_up(pmu, index);
	return pmu->counters[index].value;
}

void counter_overflow_after(struct vpmu *pmu, unsigned int index, uint64_t events)
{
	struct counter *counter = &pmu->counters[index];

	counter->until_overflow = events;
	if (is_running(counter))
		arm_overflow(pmu, counter);
}

void counter_write(struct vpmu *pmu, unsigned int index, uint64_t value)
{
	catch_up(pmu, index);
	pmu->counters[index].value = value;
	counter_overflow_after(pmu, index, counter_events_to_overflow(pmu, index, value));
}

/* Looks at every counter, so that those which one instruction overflows share an interrupt. */
static void deadline_reached(void *cookie)
{
	struct vpmu *pmu = cookie;

	for (unsigned int i = 0; i < model_counters(pmu->config.model); i++)
		catch_up(pmu, i);
	counters_report_overflows(pmu);
}

static void name_absent_event(const struct vpmu *pmu, const struct counter_setup *setup)
{
	const struct event_row *row = model_find_event(pmu->config.model, setup->code);
	char name[128];

	if (!pmu->config.absent_event)
		return;
	snprintf(name, sizeof(name), "r%" PRIx64 "%s%s%s%s", setup->code, row ? " (" : "",
		 row ? (row->info.alias ? row->info.alias : row->info.name) : "", row ? ")" : "",
		 setup->filter & VPMU_WITH_SIBLINGS ? " for all threads of a core" : "");
	pmu->config.absent_event(pmu->config.opaque, name);
}

static void open_channel(struct vpmu *pmu, struct counter *counter)
{
	struct vpmu_selector selector = {
		.events = vpmu_model_decode_event(pmu->config.model, counter->setup.code),
		.filter = counter->setup.filter,
	};
	const struct vpmu_source_ops *ops = pmu->config.source_ops;
	int channel = NO_CHANNEL;

	if (selector.events)
		channel = ops->open(pmu->config.source, &selector, deadline_reached, pmu);
	else if (ops->size > offsetof(struct vpmu_source_ops, open_raw) && ops->open_raw)
		channel = ops->open_raw(pmu->config.source, counter->setup.code, selector.filter,
					deadline_reached, pmu);
	if (channel >= 0)
		counter->channel = channel;
	else
		name_absent_event(pmu, &counter->setup);
}

static void close_channel(struct vpmu *pmu, struct counter *counter)
{
	if (counter->channel != NO_CHANNEL)
		pmu->config.source_ops->close(pmu->config.source, counter->channel);
	counter->channel = NO_CHANNEL;
}

static bool same_channel(const struct counter_setup *a, const struct counter_setup *b)
{
	return a->enabled == b->enabled && a->code == b->code && a->filter == b->filter;
}

static void apply_setup(struct vpmu *pmu, unsigned int index, const struct counter_setup *setup)
{
	struct counter *counter = &pmu->counters[index];
	bool reopen = !same_channel(&counter->setup, setup);

	if (!reopen && counter->setup.held == setup->held &&
	    counter->setup.interrupts == setup->interrupts)
		return;

	catch_up(pmu, index);
	counter->setup = *setup;
	/* Drivers hold all counters round every reload, so a held counter keeps its channel. */
	if (reopen) {
		close_channel(pmu, counter);
		if (setup->enabled)
			open_channel(pmu, counter);
	}
	if (is_running(counter)) {
		counter->seen = source_total(pmu, counter);
		arm_overflow(pmu, counter);
	} else if (counter->channel != NO_CHANNEL) {
		pmu->config.source_ops->disarm(pmu->config.source, counter->channel);
	}
}

void counters_follow_controls(struct vpmu *pmu)
{
	const struct vpmu_model *model = pmu->config.model;

	for (unsigned int i = 0; i < model_counters(model); i++) {
		struct counter_setup setup = model->family->setup(pmu, i);

		if (pmu->config.threads_per_core <= 1)
			setup.filter &= ~VPMU_WITH_SIBLINGS;
		setup.enabled = setup.enabled && (setup.filter & VPMU_ANY_PRIVILEGE);
		apply_setup(pmu, i, &setup);
	}
}

void counters_find_negative(struct vpmu *pmu)
{
	const struct vpmu_model *model = pmu->config.model;

	if (!model->family->overflows_while_negative)
		return;
	for (unsigned int i = 0; i < model_counters(model); i++) {
		if (counter_is_negative(pmu, i))
			note_overflow(pmu, i);
	}
}

void counters_report_overflows(struct vpmu *pmu)
{
	/* On a source with skid, freezing the counters can bring more overflows to light. */
	while (pmu->overflowed) {
		uint32_t counters = pmu->overflowed, interrupting = pmu->interrupting;

		pmu->overflowed = 0;
		pmu->interrupting = 0;
		pmu->config.model->family->overflow(pmu, counters, interrupting);
		counters_follow_controls(pmu);
		if (interrupting && pmu->quirks)
			quirks_interrupt(pmu, interrupting);
		else if (interrupting)
			pmu->config.interrupt(pmu->config.opaque);
	}
}

void counters_clear(struct vpmu *pmu)
{
	for (unsigned int i = 0; i < MAX_COUNTERS; i++) {
		close_channel(pmu, &pmu->counters[i]);
		pmu->counters[i] =
			(struct counter){ .channel = NO_CHANNEL,
					  .until_overflow = counter_events_to_overflow(pmu, i, 0) };
	}
	pmu->overflowed = 0;
	pmu->interrupting = 0;
}
