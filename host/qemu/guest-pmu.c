// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/guest-pmu.h"
#include "qemu/tcg/counting.h"

#include <vpmu/inspect.h>

/* A trace has no branches, so a replay must be told what they left in a register. */
static void trace_recorded(const GuestPMU *guest, enum vpmu_space space, uint32_t address,
			   uint64_t value)
{
	struct vpmu_register_facts facts = { .size = sizeof(facts) };

	if (vpmu_inspect_register(guest->model, space, address, &facts) && facts.recorded)
		pmu_trace_line(guest->trace, 0, "set 0x%" PRIx32 " 0x%" PRIx64, address, value);
}

static void trace_access(const GuestPMU *guest, enum vpmu_space space, uint32_t address,
			 const uint64_t *written, const uint64_t *read, enum vpmu_access result)
{
	const uint64_t *value = written ?: read;
	char number[24] = "";

	if (result == VPMU_ACCESS_NEEDS_MEETING) {
		pmu_trace_end_access();
		return;
	}
	if (!written && result == VPMU_ACCESS_OK)
		trace_recorded(guest, space, address, *value);
	if (written || result == VPMU_ACCESS_OK)
		snprintf(number, sizeof(number), " 0x%" PRIx64, *value);
	pmu_trace_line(guest->trace, guest->cpu->cc->get_pc(guest->cpu), "%s %s0x%" PRIx32 "%s%s",
		       written ? "write" : "read", space == VPMU_SPACE_RDPMC ? "rdpmc:" : "",
		       address, number, result == VPMU_ACCESS_FAULT ? " fault" : "");
	pmu_trace_end_access();
}

enum vpmu_access guest_pmu_read(GuestPMU *guest, const struct vpmu_cost *cost,
				enum vpmu_space space, uint32_t address, uint64_t *value)
{
	enum vpmu_access result;

	if (!vpmu_claims(guest->pmu, space, address))
		return VPMU_ACCESS_UNCLAIMED;
	tcg_vpmu_sync(guest->cpu, cost);
	if (guest->trace)
		pmu_trace_begin_access(guest->trace);
	result = vpmu_guest_read(guest->pmu, space, address, value);
	if (guest->trace)
		trace_access(guest, space, address, NULL, value, result);
	return result;
}

enum vpmu_access guest_pmu_write(GuestPMU *guest, const struct vpmu_cost *cost,
				 enum vpmu_space space, uint32_t address, uint64_t value)
{
	CPUState *cpu = guest->cpu;
	enum vpmu_access result;

	if (!vpmu_claims(guest->pmu, space, address))
		return VPMU_ACCESS_UNCLAIMED;
	tcg_vpmu_sync(cpu, cost);
	if (guest->trace)
		pmu_trace_begin_access(guest->trace);
	result = vpmu_guest_write(guest->pmu, space, address, value);
	if (guest->trace)
		trace_access(guest, space, address, &value, NULL, result);

	/* The write that starts a counter is the first instruction on it. */
	if (result == VPMU_ACCESS_OK && !tcg_vpmu_counting_here(cpu))
		tcg_vpmu_retire(cpu, cpu->vpmu->target->mode(cpu), cost);
	tcg_vpmu_replan(cpu);
	return result;
}
