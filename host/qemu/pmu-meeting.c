// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Meetings of the two threads that share one PMU's registers. QEMU's exclusive sections keep the
 * other out of translated code, and the BQL keeps it out of its queued work.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "accel/tcg/internal-common.h"
#include "qemu/main-loop.h"

#include "guest-pmu.h"

#include <vpmu/shared.h>

static void begin(GuestPMU *guest, const struct vpmu_cost *running)
{
	GuestPMU *partner = guest->partner;

	tcg_vpmu_sync(guest->cpu, running);
	if (partner)
		tcg_vpmu_sync(partner->cpu, NULL);
	if (guest->trace)
		pmu_trace_meeting(guest->trace, partner ? partner->trace : NULL);
	vpmu_begin_meeting(guest->pmu);
}

/* Either thread may have new deadlines, and an interrupt that must have no skid. */
static void go_on(GuestPMU *guest)
{
	guest->cpu->vpmu->delivering = true;
	tcg_vpmu_replan(guest->cpu);
}

static void end(GuestPMU *guest)
{
	vpmu_end_meeting(guest->pmu);
	go_on(guest);
	if (guest->partner)
		go_on(guest->partner);
}

void guest_pmu_meet(GuestPMU *guest)
{
	begin(guest, NULL);
	end(guest);
}

static void meeting_work(CPUState *cpu, run_on_cpu_data guest)
{
	BQL_LOCK_GUARD();
	guest_pmu_meet(guest.host_ptr);
}

void guest_pmu_request_meeting(void *opaque)
{
	GuestPMU *guest = opaque;

	if (guest->trace)
		pmu_trace_await_meeting(guest->trace);
	async_safe_run_on_cpu(guest->cpu, meeting_work, RUN_ON_CPU_HOST_PTR(guest));
}

enum vpmu_access guest_pmu_access_in_meeting(GuestPMU *guest, const struct vpmu_cost *cost,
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
