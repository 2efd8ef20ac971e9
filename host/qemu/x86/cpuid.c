// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "migration/vmstate.h"
#include "target/i386/tcg/helper-tcg.h"

#include "qemu/x86/caches.h"
#include "qemu/x86/cpuid.h"
#include "qemu/x86/state.h"

#define FIRST_EXTENDED_LEAF 0x80000000u

uint64_t x86_vpmu_features(const X86CPU *cpu, FeatureWord word)
{
	if (!cpu->vpmu)
		return 0;
	switch (word) {
	case FEAT_1_ECX:
		return CPUID_EXT_PDCM;
	case FEAT_8000_0001_ECX:
		/* Without TOPOEXT, Linux cannot tell which of AMD's threads are siblings. */
		return CPUID_EXT3_PERFCORE | CPUID_EXT3_TOPOEXT;
	case FEAT_8000_0022_EAX:
		return CPUID_8000_0022_EAX_PERFMON_V2;
	default:
		return 0;
	}
}

void x86_vpmu_cpuid(const X86CPU *cpu, uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
		    uint32_t *edx)
{
	struct vpmu_cpuid regs = { *eax, *ebx, *ecx, *edx };

	/* Under KVM there is none until the vCPU has a thread. */
	if (cpu->vpmu && cpu->vpmu->pmu)
		vpmu_x86_amend_cpuid(cpu->vpmu->pmu, leaf, &regs);
	if (cpu->parent_obj.vpmu && cpu->parent_obj.vpmu->core)
		x86_describe_caches(&cpu->parent_obj.vpmu->geometry, leaf, &regs);
	*eax = regs.eax;
	*ebx = regs.ebx;
	*ecx = regs.ecx;
	*edx = regs.edx;
}

void x86_raise_cpuid_level(X86CPU *cpu)
{
	CPUX86State *env = &cpu->env;
	uint32_t leaf = vpmu_x86_last_cpuid_leaf(cpu->vpmu->pmu);
	uint32_t *level = leaf >= FIRST_EXTENDED_LEAF ? &env->cpuid_xlevel : &env->cpuid_level;

	*level = MAX(*level, leaf);
}

void x86_vpmu_check_cpuid(CPUX86State *env, uintptr_t retaddr)
{
	const GuestPMU *guest = env_archcpu(env)->vpmu;

	if (guest && x86_pmu(guest)->cpuid_faults && (env->hflags & HF_CPL_MASK))
		raise_exception_ra(env, EXCP0D_GPF, retaddr);
}

void x86_reset_cpuid_faulting(GuestPMU *guest)
{
	x86_pmu(guest)->cpuid_faults = false;
}

static bool cpuid_faults(void *opaque)
{
	return x86_pmu(opaque)->cpuid_faults;
}

const VMStateDescription x86_vmstate_cpuid_faulting = {
	.name = "vpmu/cpuid-faulting",
	.version_id = 1,
	.minimum_version_id = 1,
	.needed = cpuid_faults,
	.fields =
		(const VMStateField[]){ VMSTATE_BOOL(cpuid_faults, X86PMU), VMSTATE_END_OF_LIST() },
};
