// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "qemu/module.h"

#include "qemu/tcg/events.h"

VPMUEventList unpacked_events;
uint32_t event_instrumentation[EVENTS];

static uint32_t instrumentation_of(const struct vpmu_base_event_info *row)
{
	switch (row->instrumentation) {
	case VPMU_INSTRUMENT_BRANCH_KINDS:
		return INSTRUMENT_BRANCH_KINDS;
	case VPMU_INSTRUMENT_MEMORY:
		return INSTRUMENT_MEMORY;
	case VPMU_INSTRUMENT_FLOAT:
		return INSTRUMENT_FLOAT;
	case VPMU_INSTRUMENT_CACHES:
		return INSTRUMENT_CACHES;
	case VPMU_INSTRUMENT_PREDICTOR:
		return INSTRUMENT_PREDICTOR;
	case VPMU_INSTRUMENT_CORE:
		return INSTRUMENT_MODELS;
	case VPMU_INSTRUMENT_BLOCKS:
	case VPMU_INSTRUMENT_CLOCK:
		break;
	}
	return 0;
}

static bool is_packed(enum vpmu_event event)
{
	for (size_t i = 0; i < ARRAY_SIZE(packed_events); i++) {
		if (packed_events[i].event == event)
			return true;
	}
	return false;
}

static void read_rows(void)
{
	for (int event = 0; event < EVENTS; event++) {
		const struct vpmu_base_event_info *row = vpmu_base_event(event);
		uint32_t needs = row ? instrumentation_of(row) : 0;

		event_instrumentation[event] = needs;
		if ((needs & INSTRUMENT_UNPACKED) && !is_packed(event))
			unpacked_events.events[unpacked_events.count++] = event;
	}
}

/*
 * The models name the events that they find, and an instruction's cost names its kind of
 * branch or of arithmetic, so a new row of those needs no code here. A row of any other
 * kind does.
 */
void events_promise(struct vpmu_tally *tally)
{
	for (size_t i = 0; i < ARRAY_SIZE(packed_events); i++)
		vpmu_tally_hear_event(tally, packed_events[i].event);
	/* The plain models' counts, in <vpmu/uarch.h>, have no room for later events. */
	for (int event = 0; event < VPMU_MAX_EVENTS; event++) {
		if (is_modelled(event) &&
		    vpmu_base_event(event)->instrumentation != VPMU_INSTRUMENT_CORE)
			vpmu_tally_hear_event(tally, event);
	}
	for_each_event(event, &unpacked_events) {
		if (event_instrumentation[event] != INSTRUMENT_MEMORY)
			vpmu_tally_hear_event(tally, event);
	}
}

void events_come_from_core(struct vpmu_tally *tally, bool with_clock)
{
	for (int event = 0; event < EVENTS; event++) {
		if (is_modelled(event) || event == VPMU_EVENT_CYCLES ||
		    (event == VPMU_EVENT_REF_CYCLES && with_clock))
			event_instrumentation[event] = INSTRUMENT_MODELS;
	}
	vpmu_tally_hear_core(tally, with_clock);
}

type_init(read_rows)
