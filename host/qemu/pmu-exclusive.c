// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/internal-common.h"
#include "qemu/main-loop.h"

#include "qemu/pmu-exclusive.h"
#include "qemu/tcg/counting.h"

#include <vpmu/shared.h>

static void begin(GuestPMU *guest, const struct vpmu_cost *running)
{
	GuestPMU *sibling = guest->sibling;

	tcg_vpmu_sync(guest->cpu, running);
	if (sibling)
		tcg_vpmu_sync(sibling->cpu, NULL);
	if (guest->trace)
		pmu_trace_core_events(guest->trace, sibling ? sibling->trace : NULL);
	vpmu_begin_meeting(guest->pmu);
}

/* Either thread may have new deadlines, and an interrupt that must have no skid. */
static void resume(GuestPMU *guest)
{
	guest->cpu->vpmu->delivering = true;
	tcg_vpmu_replan(guest->cpu);
}

static void end(GuestPMU *guest)
{
	vpmu_end_meeting(guest->pmu);
	resume(guest);
	if (guest->sibling)
		resume(guest->sibling);
}

void guest_pmu_sync_core(GuestPMU *guest)
{
	begin(guest, NULL);
	end(guest);
}

static void sync_core_work(CPUState *cpu, run_on_cpu_data guest)
{
	BQL_LOCK_GUARD();
	guest_pmu_sync_core(guest.host_ptr);
}

void guest_pmu_request_core_sync(void *opaque)
{
	GuestPMU *guest = opaque;

	if (guest->trace)
		pmu_trace_defer_events(guest->trace);
	async_safe_run_on_cpu(guest->cpu, sync_core_work, RUN_ON_CPU_HOST_PTR(guest));
}

enum vpmu_access guest_pmu_access_exclusively(GuestPMU *guest, const struct vpmu_cost *cost,
					      enum vpmu_space space, uint32_t address,
					      uint64_t *value, bool write, uintptr_t retaddr)
{
	enum vpmu_access result;

	if (!cpu_in_serial_context(guest->cpu))
		cpu_loop_exit_atomic(guest->cpu, retaddr);

	BQL_LOCK_GUARD();
	begin(guest, cost);
	result = write ? guest_pmu_write(guest, cost, space, address, *value) :
			 guest_pmu_read(guest, cost, space, address, value);
	end(guest);
	return result;
}
