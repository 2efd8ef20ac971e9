// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "target/ppc/spr_common.h"

#include "qemu/ppc/alert.h"
#include "qemu/ppc/spr.h"
#include "qemu/ppc/state.h"
#include "qemu/tcg/models.h"

/* An SPR's number has this bit unless problem state may name it. */
#define SPR_PRIVILEGED 0x10
/* Any mtspr or mfspr of ours costs the same as this one. */
#define MTSPR_MMCR0 0x7c1bc3a6

static void take_over(CPUPPCState *env, uint32_t number)
{
	ppc_spr_t *spr = &env->spr_cb[number];

	spr->oea_read = spr->hea_read = spr_read_vpmu;
	spr->oea_write = spr->hea_write = spr_write_vpmu;
	if (spr->uea_read != SPR_NOACCESS) {
		spr->uea_read = spr_read_vpmu;
		spr->uea_write = spr_write_vpmu;
	}
}

void ppc_take_over_sprs(CPUPPCState *env, const struct vpmu_model *model)
{
	const struct vpmu_register_info *reg;
	unsigned int count;

	/* CTRL is QEMU's too, and passes its writes on. */
	for (size_t i = 0; (reg = vpmu_model_register(model, i, &count)); i++) {
		if (reg->address != SPR_CTRL && reg->address != VPMU_POWER_SPR_MSR)
			take_over(env, reg->address);
	}
	/* QEMU's own set and reset registers do not reach BESCR. */
	for (uint32_t number = SPR_BESCRS; number <= SPR_BESCRRU; number++)
		take_over(env, number);
	take_over(env, SPR_BESCR);
	/* A write to FSCR can let a waiting event-based branch in. */
	env->spr_cb[SPR_FSCR].oea_write = env->spr_cb[SPR_FSCR].hea_write = spr_write_vpmu;
}

void ppc_vpmu_switch_space(CPUPPCState *env, uint32_t next_pid)
{
	tcg_vpmu_switch_space(env_cpu(env), next_pid);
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
static uint32_t check_access(CPUPPCState *env, uint32_t spr, bool write, uintptr_t retaddr)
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

	spr = check_access(env, spr, false, GETPC());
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

	spr = check_access(env, spr, true, GETPC());
	if (is_bescr(spr))
		write_bescr(env, spr, value);
	else if (spr == SPR_FSCR)
		env->spr[SPR_FSCR] = value;
	else
		guest_pmu_write(cpu->vpmu, &cost, VPMU_SPACE_SPR, spr, value);
	ppc_vpmu_update_registers(cpu, env->nip + 4);
	ppc_vpmu_update_interrupts(cpu);
}
