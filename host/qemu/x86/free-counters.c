// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The counters that run by themselves, beside the PMU. CPUID does not offer them, so no kernel pays
 * for them, but likwid reads them without asking, and QEMU's 0 would pass for a count.
 *
 * Only differences mean anything, so each starts when it is first used, and is not migrated.
 */
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/tcg/counting.h"
#include "qemu/x86/free-counters.h"
#include "qemu/x86/state.h"

static const struct {
	uint32_t msr;
	enum vpmu_event event;
	bool read_only;
} counters[] = {
	{ 0xe7, VPMU_EVENT_REF_CYCLES, false }, /* MPERF */
	{ 0xe8, VPMU_EVENT_CYCLES, false }, /* APERF */
	{ 0xc00000e7, VPMU_EVENT_REF_CYCLES, true }, /* AMD's copies of those */
	{ 0xc00000e8, VPMU_EVENT_CYCLES, true },
	{ 0xc00000e9, VPMU_EVENT_INSTRUCTIONS, false }, /* IRPerfCount */
};

static void never_due(void *cookie)
{
}

static uint64_t total_of(GuestPMU *guest, enum vpmu_event event)
{
	struct vpmu_selector selector = { VPMU_EVENT_BIT(event), VPMU_ANY_PRIVILEGE |
									 VPMU_ANY_NESTING |
									 VPMU_ANY_ACTIVITY };
	struct vpmu_tally *tally = guest->cpu->vpmu->tally;

	if (!x86_pmu(guest)->free_counters[event].running) {
		x86_pmu(guest)->free_counters[event].channel =
			vpmu_tally_ops()->open(tally, &selector, never_due, NULL);
		if (x86_pmu(guest)->free_counters[event].channel < 0)
			g_error("out of memory");
		x86_pmu(guest)->free_counters[event].running = true;
		tcg_vpmu_replan(guest->cpu);
	}
	return vpmu_tally_ops()->total(tally, x86_pmu(guest)->free_counters[event].channel);
}

bool x86_access_free_counter(GuestPMU *guest, const struct vpmu_cost *cost, uint32_t msr,
			     uint64_t *value, bool write)
{
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		uint64_t *base = &x86_pmu(guest)->free_counters[counters[i].event].base;

		if (counters[i].msr != msr || (write && counters[i].read_only))
			continue;
		tcg_vpmu_sync(guest->cpu, cost);
		if (write)
			*base = *value - total_of(guest, counters[i].event);
		else
			*value = *base + total_of(guest, counters[i].event);
		return true;
	}
	return false;
}
