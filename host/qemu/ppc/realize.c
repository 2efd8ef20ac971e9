// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/boards.h"
#include "qapi/error.h"
#include "system/tcg.h"

#include "qemu/monitor-object.h"
#include "qemu/pmu-lifecycle.h"
#include "qemu/ppc/realize.h"
#include "qemu/ppc/spr.h"
#include "qemu/ppc/state.h"
#include "qemu/target.h"
#include "qemu/tcg/choice.h"
#include "qemu/tcg/counting.h"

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
	const struct vpmu_model *model = vpmu_target_find_model(cpu->vpmu_properties.name, errp);
	const char *fitting = fitting_name(&cpu->env);

	if (!model)
		return NULL;
	if (!fitting)
		error_setg(errp, "vpmu needs a POWER8 or a later CPU");
	else if (model != vpmu_model_find(fitting))
		error_setg(errp, "vpmu=%s does not fit this CPU, which takes vpmu=%s",
			   cpu->vpmu_properties.name, fitting);
	else if (!tcg_enabled())
		error_setg(errp, "on POWER, vpmu needs -accel tcg");
	else if (!object_dynamic_cast(qdev_get_machine(), "spapr-machine"))
		error_setg(errp, "vpmu cannot count in hypervisor state; use -machine pseries");
	else
		return model;
	return NULL;
}

static bool realize_pmu(PowerPCCPU *cpu, Error **errp)
{
	const struct vpmu_model *model = named_model(cpu, errp);
	PowerPMU *power;

	if (!model)
		return false;
	power = g_new0(PowerPMU, 1);
	power->guest = (GuestPMU){ .cpu = CPU(cpu), .properties = &cpu->vpmu_properties };
	tcg_vpmu_init(CPU(cpu), &vpmu_target()->tcg, false);
	if (!tcg_vpmu_choose_models(CPU(cpu), model, &cpu->vpmu_properties, errp) ||
	    !guest_pmu_realize(&power->guest, model, MACHINE(qdev_get_machine())->smp.threads,
			       errp)) {
		tcg_vpmu_destroy(CPU(cpu));
		g_free(power);
		return false;
	}
	cpu->vpmu = &power->guest;
	ppc_take_over_sprs(&cpu->env, model);
	monitor_object_add_cpu(CPU(cpu));
	return true;
}

bool ppc_vpmu_realize(PowerPCCPU *cpu, Error **errp)
{
	if (cpu->vpmu_properties.name)
		return realize_pmu(cpu, errp);
	if (!cpu->vpmu_properties.quirks && !cpu->vpmu_properties.trace &&
	    !chooses_models(&cpu->vpmu_properties))
		return true;
	error_setg(errp,
		   "vpmu-quirks, -trace, -core, -geometry and -clock need a PMU: add vpmu=NAME");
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
