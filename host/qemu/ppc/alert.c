// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/ppc/ppc.h"

#include "qemu/ppc/alert.h"
#include "qemu/ppc/state.h"

#define SIER_PROBLEM_STATE BIT_ULL(25)
#define SIER_SIAR_VALID BIT_ULL(22)

void ppc_vpmu_note_alert(GuestPMU *guest)
{
	power_pmu(POWERPC_CPU(guest->cpu))->alerted = true;
}

/* Changing a line takes the BQL. */
static void set_line(PowerPCCPU *cpu, int line, bool level)
{
	if (!(qatomic_read(&cpu->env.pending_interrupts) & line) == level)
		ppc_set_irq(cpu, line, level);
}

void ppc_vpmu_update_interrupts(PowerPCCPU *cpu)
{
	enum vpmu_power_alert alert = vpmu_power_pending_alert(cpu->vpmu->pmu);
	target_ulong *bescr = &cpu->env.spr[SPR_BESCR];
	bool can_branch = cpu->env.spr[SPR_FSCR] & BIT_ULL(FSCR_EBB);

	if (can_branch && alert == VPMU_POWER_EVENT_BASED_BRANCH && (*bescr & BESCR_PME))
		*bescr = (*bescr & ~BESCR_PME) | BESCR_PMEO;
	set_line(cpu, PPC_INTERRUPT_PERFM, alert == VPMU_POWER_INTERRUPT);
	set_line(cpu, PPC_INTERRUPT_EBB,
		 can_branch && (*bescr & BESCR_PMEO) && (*bescr & BESCR_GE));
}

/* In a trace this is a write from no address. */
static void set_register(GuestPMU *guest, uint32_t spr, uint64_t value)
{
	if (guest->trace) {
		pmu_trace_events(guest->trace);
		pmu_trace_line(guest->trace, 0, "write %" PRIu32 " 0x%" PRIx64, spr, value);
	}
	vpmu_guest_write(guest->pmu, VPMU_SPACE_SPR, spr, value);
}

static bool is_marked(const PowerPCCPU *cpu)
{
	return cpu->env.msr & BIT_ULL(MSR_PMM);
}

void ppc_vpmu_update_registers(PowerPCCPU *cpu, vaddr next_ip)
{
	PowerPMU *power = power_pmu(cpu);
	GuestPMU *guest = &power->guest;
	target_ulong msr = cpu->env.msr;

	if (power->marked != is_marked(cpu)) {
		power->marked = is_marked(cpu);
		set_register(guest, VPMU_POWER_SPR_MSR, msr & BIT_ULL(MSR_PMM));
	}
	if (!power->alerted)
		return;
	power->alerted = false;
	if (guest->trace)
		pmu_trace_line(guest->trace, next_ip, "interrupt delivered%s",
			       msr & BIT_ULL(MSR_EE) ? "" : " in-handler");
	set_register(guest, SPR_POWER_SIAR, next_ip);
	set_register(guest, SPR_POWER_SIER,
		     SIER_SIAR_VALID | (msr & BIT_ULL(MSR_PR) ? SIER_PROBLEM_STATE : 0));
	ppc_vpmu_update_interrupts(cpu);
}

/* Whatever changes it ends its block, and counts under the old value. */
void ppc_vpmu_msr_written(PowerPCCPU *cpu)
{
	if (power_pmu(cpu)->marked != is_marked(cpu))
		tcg_vpmu_replan(CPU(cpu));
}

void ppc_vpmu_restored(GuestPMU *guest)
{
	PowerPCCPU *cpu = POWERPC_CPU(guest->cpu);
	uint64_t mark = 0;

	vpmu_guest_read(guest->pmu, VPMU_SPACE_SPR, VPMU_POWER_SPR_MSR, &mark);
	power_pmu(cpu)->marked = mark;
	ppc_vpmu_update_interrupts(cpu);
}
