// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "arch/x86/decode/decode.h"
#include "qemu/tcg/counting.h"
#include "qemu/tcg/models.h"
#include "qemu/tcg/visits.h"
#include "qemu/x86/illegal.h"
#include "qemu/x86/interrupts.h"
#include "qemu/x86/state.h"

static const uint8_t INT_N[] = { 0xcd, 0x00 };

bool x86_interrupt_due(CPUState *cpu)
{
	uint32_t ours = CPU_INTERRUPT_NMI | CPU_INTERRUPT_HARD | CPU_INTERRUPT_SMI;

	return !(cpu->singlestep_enabled & SSTEP_NOIRQ) &&
	       x86_cpu_pending_interrupt(cpu, (int)(qatomic_read(&cpu->interrupt_request) & ours));
}

static bool logs_branches(const CPUState *cpu)
{
	return (cpu->vpmu->on_branches || cpu->vpmu->core) && cpu->vpmu->models;
}

X86Interrupted x86_vpmu_before_interrupt(X86CPU *cpu)
{
	x86_log_illegal_insn(cpu);
	if (!CPU(cpu)->vpmu)
		return (X86Interrupted){ 0 };
	/* The last branch in the log led to this privilege, and not to the handler's. */
	if (CPU(cpu)->vpmu->on_branches)
		models_catch_up(CPU(cpu));
	tcg_vpmu_visit_trap(CPU(cpu), x86_linear_ip(&cpu->env), cpu->env.regs[R_ESP],
			    CPU(cpu)->exception_index < 0);
	return (X86Interrupted){ x86_linear_ip(&cpu->env), x86_mode(CPU(cpu)) };
}

static void log_far_branch(X86CPU *cpu, X86Interrupted interrupted)
{
	struct vpmu_branch branch = {
		.from = interrupted.ip,
		.to = x86_linear_ip(&cpu->env),
		.kind = VPMU_EVENT_FAR_BRANCHES,
		.account = interrupted.mode,
	};

	tcg_vpmu_log_interrupt(CPU(cpu), &branch);
	if (cpu->vpmu && x86_pmu(cpu->vpmu)->recording.bts_due)
		tcg_vpmu_replan(CPU(cpu));
}

void x86_vpmu_after_interrupt(X86CPU *cpu, X86Interrupted interrupted, bool is_int)
{
	if (!CPU(cpu)->vpmu)
		return;
	if (is_int) {
		struct vpmu_cost cost = x86_decode(INT_N, sizeof(INT_N), 64)->cost;

		tcg_vpmu_retire(CPU(cpu), interrupted.mode, &cost);
		tcg_vpmu_visit_trap_insn(CPU(cpu), sizeof(INT_N));
	}
	if (logs_branches(CPU(cpu)))
		log_far_branch(cpu, interrupted);
}

void x86_vpmu_after_vmrun(X86CPU *cpu)
{
	static const struct vpmu_cost far_branch = { .cycles = 1,
						     .flow = VPMU_FLOW_BRANCH,
						     .branch = VPMU_EVENT_FAR_BRANCHES };

	if (cpu->vpmu && vpmu_x86_counts_vmrun_in_guest(cpu->vpmu->pmu))
		tcg_vpmu_retire(CPU(cpu), x86_mode(CPU(cpu)), &far_branch);
}
