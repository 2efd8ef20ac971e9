// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives a POWER CPU its PMU, in place of QEMU's own, which stays frozen. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/boards.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "system/tcg.h"
#include "target/ppc/spr_common.h"

#include "monitor-object.h"
#include "ppc-pmu.h"

static const char *fitting_name(const CPUPPCState *env)
{
	if (env->insns_flags2 & PPC2_ISA310)
		return "power10";
	if (env->insns_flags2 & PPC2_ISA300)
		return "power9";
	return env->insns_flags2 & PPC2_ISA207S ? "power8" : NULL;
}

/* The events' codes differ, and an operating system goes by the CPU. */
static const struct vpmu_model *named_model(const PowerPCCPU *cpu, Error **errp)
{
	const struct vpmu_model *model = guest_pmu_find_model(cpu->vpmu_name, errp);
	const char *fitting = fitting_name(&cpu->env);

	if (!model)
		return NULL;
	if (!fitting)
		error_setg(errp, "vpmu needs a POWER8 or a later CPU");
	else if (model != vpmu_model_find(fitting))
		error_setg(errp, "vpmu=%s does not fit this CPU, which takes vpmu=%s",
			   cpu->vpmu_name, fitting);
	else if (!tcg_enabled())
		error_setg(errp, "on POWER, vpmu needs -accel tcg");
	else if (!object_dynamic_cast(qdev_get_machine(), "spapr-machine"))
		error_setg(errp, "vpmu cannot count in hypervisor state; use -machine pseries");
	else
		return model;
	return NULL;
}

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

static void take_over_registers(CPUPPCState *env, const struct vpmu_model *model)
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

static bool realize_pmu(PowerPCCPU *cpu, Error **errp)
{
	const struct vpmu_model *model = named_model(cpu, errp);
	PowerPMU *power;

	if (!model)
		return false;
	power = g_new0(PowerPMU, 1);
	power->guest = (GuestPMU){
		.cpu = CPU(cpu),
		.strict_events = cpu->vpmu_strict_events,
		.quirks = cpu->vpmu_quirks,
		.trace_path = cpu->vpmu_trace,
		.interrupt = ppc_vpmu_note_alert,
		.restored = ppc_vpmu_restored,
	};
	tcg_vpmu_init(CPU(cpu), &ppc_vpmu_target, false);
	if (!tcg_vpmu_shape_models(CPU(cpu), model, cpu->vpmu_geometry, cpu->vpmu_miss_penalties,
				   errp) ||
	    !guest_pmu_realize(&power->guest, model, MACHINE(qdev_get_machine())->smp.threads,
			       errp)) {
		tcg_vpmu_destroy(CPU(cpu));
		g_free(power);
		return false;
	}
	cpu->vpmu = &power->guest;
	take_over_registers(&cpu->env, model);
	monitor_object_add_cpu(CPU(cpu));
	return true;
}

bool ppc_vpmu_realize(PowerPCCPU *cpu, Error **errp)
{
	if (cpu->vpmu_name)
		return realize_pmu(cpu, errp);
	if (!cpu->vpmu_quirks && !cpu->vpmu_trace && !cpu->vpmu_geometry &&
	    !cpu->vpmu_miss_penalties)
		return true;
	error_setg(errp,
		   "vpmu-quirks, -trace, -geometry and -miss-penalties need a PMU: add vpmu=NAME");
	return false;
}

void ppc_vpmu_unrealize(PowerPCCPU *cpu)
{
	if (cpu->vpmu) {
		monitor_object_remove_cpu(CPU(cpu));
		guest_pmu_unrealize(cpu->vpmu);
		g_free(power_pmu(cpu));
		cpu->vpmu = NULL;
	}
	if (CPU(cpu)->vpmu)
		tcg_vpmu_destroy(CPU(cpu));
}
