// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"

#include "qemu/ppc/interrupts.h"
#include "qemu/tcg/counting.h"
#include "qemu/tcg/irq-context.h"
#include "qemu/tcg/visits.h"

uintptr_t ppc_vpmu_unwind_from(CPUPPCState *env, uint32_t exception, uintptr_t retaddr)
{
	bool is_fault = exception != POWERPC_EXCP_SYSCALL && exception < EXCP_INTERRUPT;

	return env_cpu(env)->vpmu && is_fault ? retaddr : 0;
}

/* An overflow at a system call belongs to the caller, and not to the kernel's entry. */
void ppc_vpmu_before_exception(PowerPCCPU *cpu)
{
	CPUState *cs = CPU(cpu);
	bool is_call = cs->exception_index == POWERPC_EXCP_SYSCALL ||
		       cs->exception_index == POWERPC_EXCP_SYSCALL_VECTORED;

	if (!is_call)
		tcg_vpmu_visit_trap(cs, cpu->env.nip, cpu->env.gpr[1], false);
	if (!is_call || !qatomic_read(&cs->neg.vpmu_attention))
		return;
	cpu->env.nip += 4;
	tcg_vpmu_sync(cs, NULL);
	cpu->env.nip -= 4;
}

/* An event-based branch stays within its task. */
void ppc_vpmu_before_interrupt(CPUPPCState *env, int interrupt)
{
	if (interrupt == PPC_INTERRUPT_EBB)
		return;
	tcg_vpmu_visit_trap(env_cpu(env), env->nip, env->gpr[1], true);
	tcg_vpmu_enter_handler(env_cpu(env), env->gpr[1]);
}

bool ppc_interrupt_due(CPUState *cpu)
{
	ppc_maybe_interrupt(cpu_env(cpu));
	return !(cpu->singlestep_enabled & SSTEP_NOIRQ) &&
	       (qatomic_read(&cpu->interrupt_request) & CPU_INTERRUPT_HARD);
}
