// SPDX-License-Identifier: GPL-2.0-or-later
/* POWER instructions under TCG: what they cost, and those that reach the PMU. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"

#include "ppc-pmu.h"

/* An SPR's number has this bit unless problem state may name it. */
#define SPR_PRIVILEGED 0x10
/* Any mtspr or mfspr of ours costs the same as this one. */
#define MTSPR_MMCR0 0x7c1bc3a6

static bool in_problem_state(const CPUPPCState *env)
{
	return FIELD_EX64(env->msr, MSR, PR);
}

static unsigned int current_place(CPUState *cpu)
{
	return in_problem_state(cpu_env(cpu)) ? PLACE_USER : 0;
}

static bool interrupt_due(CPUState *cpu)
{
	ppc_maybe_interrupt(cpu_env(cpu));
	return !(cpu->singlestep_enabled & SSTEP_NOIRQ) &&
	       (qatomic_read(&cpu->interrupt_request) & CPU_INTERRUPT_HARD);
}

static void after_sync(CPUState *cs)
{
	PowerPCCPU *cpu = POWERPC_CPU(cs);

	if (cpu->vpmu)
		ppc_vpmu_settle(cpu, cpu->env.nip);
}

const VPMUTarget ppc_vpmu_target = {
	.place = current_place,
	.interrupt_due = interrupt_due,
	.after_sync = after_sync,
};

void ppc_vpmu_note_insn(VPMUBlock *block, vaddr pc, uint32_t word, uint32_t suffix)
{
	struct vpmu_cost cost;

	if (!block->counting)
		return;
	cost = vpmu_power_cost(word, suffix);
	tcg_vpmu_note_insn(block, pc, block->db->pc_next - pc, &cost);
}

bool ppc_vpmu_is_fault(CPUPPCState *env, uint32_t exception)
{
	return env_cpu(env)->vpmu && exception != POWERPC_EXCP_SYSCALL &&
	       exception < EXCP_INTERRUPT;
}

/* An overflow at a system call belongs to the caller, and not to the kernel's entry. */
void ppc_vpmu_before_exception(PowerPCCPU *cpu)
{
	CPUState *cs = CPU(cpu);
	bool is_call = cs->exception_index == POWERPC_EXCP_SYSCALL ||
		       cs->exception_index == POWERPC_EXCP_SYSCALL_VECTORED;

	if (!is_call || !qatomic_read(&cs->neg.vpmu_attention))
		return;
	cpu->env.nip += 4;
	tcg_vpmu_sync(cs, NULL);
	cpu->env.nip -= 4;
}

static G_NORETURN void raise_unavailable(CPUPPCState *env, unsigned int cause, uintptr_t retaddr)
{
	env->spr[SPR_FSCR] = deposit64(env->spr[SPR_FSCR], FSCR_IC_POS, 8, cause);
	raise_exception_err_ra(env, POWERPC_EXCP_FU, 0, retaddr);
}

static bool is_bescr(uint32_t spr)
{
	return spr >= SPR_BESCRS && spr <= SPR_BESCR;
}

static unsigned int bescr_shift(uint32_t spr)
{
	return spr == SPR_BESCRSU || spr == SPR_BESCRRU ? 32 : 0;
}

/* Returns the number under which the model is to see the access. */
static uint32_t admit(CPUPPCState *env, uint32_t spr, bool write, uintptr_t retaddr)
{
	enum vpmu_power_verdict verdict;

	if (is_bescr(spr)) {
		if (in_problem_state(env) && !(env->spr[SPR_FSCR] & BIT_ULL(FSCR_EBB)))
			raise_unavailable(env, FSCR_IC_EBB, retaddr);
		return spr;
	}
	if (!in_problem_state(env))
		return spr | SPR_PRIVILEGED;
	verdict = vpmu_power_judge_access(env_archcpu(env)->vpmu->pmu, spr, write);
	if (verdict == VPMU_POWER_UNAVAILABLE)
		raise_unavailable(env, FSCR_IC_PMU, retaddr);
	if (verdict == VPMU_POWER_ILLEGAL)
		raise_exception_err_ra(env, POWERPC_EXCP_HV_EMU,
				       POWERPC_EXCP_INVAL | POWERPC_EXCP_INVAL_SPR, retaddr);
	return spr;
}

target_ulong helper_vpmu_mfspr(CPUPPCState *env, uint32_t spr)
{
	struct vpmu_cost cost = vpmu_power_cost(MTSPR_MMCR0, 0);
	uint64_t value = 0;

	spr = admit(env, spr, false, GETPC());
	if (is_bescr(spr))
		return env->spr[SPR_BESCR] >> bescr_shift(spr);
	guest_pmu_read(env_archcpu(env)->vpmu, &cost, VPMU_SPACE_SPR, spr, &value);
	return value;
}

static void write_bescr(CPUPPCState *env, uint32_t spr, target_ulong value)
{
	value <<= bescr_shift(spr);
	if (spr == SPR_BESCRS || spr == SPR_BESCRSU)
		value |= env->spr[SPR_BESCR];
	else if (spr != SPR_BESCR)
		value = env->spr[SPR_BESCR] & ~value;
	env->spr[SPR_BESCR] = value;
}

void helper_vpmu_mtspr(CPUPPCState *env, uint32_t spr, target_ulong value)
{
	struct vpmu_cost cost = vpmu_power_cost(MTSPR_MMCR0, 0);
	PowerPCCPU *cpu = env_archcpu(env);

	spr = admit(env, spr, true, GETPC());
	if (is_bescr(spr))
		write_bescr(env, spr, value);
	else if (spr == SPR_FSCR)
		env->spr[SPR_FSCR] = value;
	else
		guest_pmu_write(cpu->vpmu, &cost, VPMU_SPACE_SPR, spr, value);
	ppc_vpmu_settle(cpu, env->nip + 4);
	ppc_vpmu_update_interrupts(cpu);
}
