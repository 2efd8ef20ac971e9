// SPDX-License-Identifier: GPL-2.0-or-later
/* POWER, as the common code sees it. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "qemu/module.h"

#include "qemu/ppc/alert.h"
#include "qemu/ppc/interrupts.h"
#include "qemu/ppc/monitor.h"
#include "qemu/ppc/state.h"
#include "qemu/target.h"

static unsigned int current_mode(CPUState *cpu)
{
	return in_problem_state(cpu_env(cpu)) ? MODE_USER : 0;
}

static void after_sync(CPUState *cs)
{
	PowerPCCPU *cpu = POWERPC_CPU(cs);

	if (cpu->vpmu)
		ppc_vpmu_update_registers(cpu, cpu->env.nip);
}

static GuestPMU *pmu_of(CPUState *cpu)
{
	return POWERPC_CPU(cpu)->vpmu;
}

static const VPMUTarget target = {
	.architecture = VPMU_ARCHITECTURE_POWER,
	.tcg.mode = current_mode,
	.tcg.interrupt_due = ppc_interrupt_due,
	.tcg.after_sync = after_sync,
	.tcg.sp_offset = offsetof(CPUPPCState, gpr[1]),
	.tcg.link_offset = offsetof(CPUPPCState, lr),
	.pmu_of = pmu_of,
	.interrupt = ppc_vpmu_note_alert,
	.restored = ppc_vpmu_restored,
	.configure_monitor = ppc_configure_monitor,
	.map_doorbell = ppc_map_doorbell,
};

static void register_target(void)
{
	vpmu_target_register(&target);
}

type_init(register_target)
