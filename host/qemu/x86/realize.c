// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "system/tcg.h"

#include "qemu/monitor-object.h"
#include "qemu/pmu-lifecycle.h"
#include "qemu/target.h"
#include "qemu/tcg/choice.h"
#include "qemu/tcg/counting.h"
#include "qemu/x86/cpuid.h"
#include "qemu/x86/kvm.h"
#include "qemu/x86/realize.h"
#include "qemu/x86/state.h"

/* Hygon's CPUs have AMD's PMU. */
static bool has_vendor(const X86CPU *cpu, enum vpmu_vendor vendor)
{
	g_autofree char *name = object_property_get_str(OBJECT(cpu), "vendor", &error_abort);

	if (vendor == VPMU_VENDOR_INTEL)
		return g_str_equal(name, CPUID_VENDOR_INTEL);
	return g_str_equal(name, CPUID_VENDOR_AMD) || g_str_equal(name, CPUID_VENDOR_HYGON);
}

static const struct vpmu_model *fitting_model(const X86CPU *cpu, Error **errp)
{
	unsigned int family = object_property_get_uint(OBJECT(cpu), "family", &error_abort);
	unsigned int number = object_property_get_uint(OBJECT(cpu), "model", &error_abort);
	enum vpmu_vendor vendor =
		has_vendor(cpu, VPMU_VENDOR_AMD) ? VPMU_VENDOR_AMD : VPMU_VENDOR_INTEL;
	const struct vpmu_model *model =
		has_vendor(cpu, vendor) ? vpmu_x86_model_for_cpu(vendor, family, number) : NULL;

	if (!model)
		error_setg(errp,
			   "no PMU fits this CPU (family %u, model %u): "
			   "choose one with vpmu=NAME, or set pmu=off",
			   family, number);
	return model;
}

static const struct vpmu_model *named_model(const X86CPU *cpu, Error **errp)
{
	const struct vpmu_model *model = vpmu_target_find_model(cpu->vpmu_properties.name, errp);

	if (model && !has_vendor(cpu, vpmu_model_info(model)->vendor))
		warn_report_once("vpmu=%s is another vendor's PMU than this CPU's, "
				 "so an operating system will not find it; set vendor= to match",
				 cpu->vpmu_properties.name);
	return model;
}

static bool start_counting(X86CPU *cpu, const struct vpmu_model *model, Error **errp)
{
	tcg_vpmu_init(CPU(cpu), &vpmu_target()->tcg,
		      cpu->env.features[FEAT_8000_0001_ECX] & CPUID_EXT3_SVM);
	if (tcg_vpmu_choose_models(CPU(cpu), model, &cpu->vpmu_properties, errp))
		return true;
	tcg_vpmu_destroy(CPU(cpu));
	return false;
}

static bool has_room_for_threads(const X86CPU *cpu, const struct vpmu_model *model, Error **errp)
{
	const struct vpmu_model_info *info = vpmu_model_info(model);

	if (!info->sharing_threads || cpu->env.topo_info.threads_per_core <= info->sharing_threads)
		return true;
	error_setg(errp, "a core with the %s PMU has at most %u threads: ask for fewer", info->name,
		   info->sharing_threads);
	return false;
}

static bool realize_pmu(X86CPU *cpu, Error **errp)
{
	g_autofree GuestPMU *guest = NULL;
	CPUX86State *env = &cpu->env;
	const struct vpmu_model *model;

	if (!cpu->vpmu_properties.name && !(cpu->enable_pmu && tcg_enabled())) {
		if (!cpu->vpmu_properties.quirks && !cpu->vpmu_properties.trace)
			return kvm_vpmu_check_absence(errp);
		error_setg(errp, "vpmu-quirks and vpmu-trace need a PMU: add vpmu=NAME");
		return false;
	}
	if (!tcg_enabled() && !kvm_enabled()) {
		error_setg(errp, "vpmu=%s needs -accel tcg or -accel kvm",
			   cpu->vpmu_properties.name);
		return false;
	}
	model = cpu->vpmu_properties.name ? named_model(cpu, errp) : fitting_model(cpu, errp);
	if (!model || !has_room_for_threads(cpu, model, errp) ||
	    !(kvm_enabled() ? kvm_vpmu_prepare(cpu, model, errp) :
			      start_counting(cpu, model, errp)))
		return false;

	guest = g_malloc0(sizeof(X86PMU));
	guest->cpu = CPU(cpu);
	guest->properties = &cpu->vpmu_properties;
	if (kvm_enabled()) {
		cpu->vpmu = g_steal_pointer(&guest);
		return true;
	}
	if (!guest_pmu_realize(guest, model, env->topo_info.threads_per_core, errp)) {
		tcg_vpmu_destroy(CPU(cpu));
		return false;
	}
	cpu->vpmu = g_steal_pointer(&guest);
	x86_raise_cpuid_level(cpu);
	return true;
}

bool x86_vpmu_realize(X86CPU *cpu, Error **errp)
{
	if (!tcg_enabled() && chooses_models(&cpu->vpmu_properties)) {
		error_setg(errp, "vpmu-core, vpmu-geometry and vpmu-clock need -accel tcg");
		return false;
	}
	if (!realize_pmu(cpu, errp))
		return false;
	/* The host can measure a guest that has no PMU. */
	if (tcg_enabled() && !cpu->vpmu &&
	    (monitor_object_exists() || chooses_models(&cpu->vpmu_properties)) &&
	    !start_counting(cpu, NULL, errp))
		return false;
	monitor_object_add_cpu(CPU(cpu));
	return true;
}

void x86_vpmu_unrealize(X86CPU *cpu)
{
	/* Under KVM, the PMU itself comes and goes with the vCPU's thread. */
	if (CPU(cpu)->vpmu) {
		monitor_object_remove_cpu(CPU(cpu));
		if (cpu->vpmu)
			guest_pmu_unrealize(cpu->vpmu);
		tcg_vpmu_destroy(CPU(cpu));
	}
	g_clear_pointer(&cpu->vpmu, g_free);
}

void x86_vpmu_finalize(Object *cpu)
{
	x86_vpmu_unrealize(X86_CPU(cpu));
}
