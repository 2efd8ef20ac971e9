// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "target/i386/tcg/helper-tcg.h"

#include "arch/x86/decode/decode.h"
#include "qemu/pmu-exclusive.h"
#include "qemu/x86/free-counters.h"
#include "qemu/x86/msr.h"
#include "qemu/x86/recording.h"
#include "qemu/x86/state.h"

/* rr records what CPUID answers by making it fault. TCG itself cannot. */
#define MSR_PLATFORM_INFO 0xce
#define PLATFORM_HAS_CPUID_FAULTING BIT_ULL(31)
#define MSR_MISC_FEATURES_ENABLES 0x140

static const uint8_t WRMSR[] = { 0x0f, 0x30 };
static const uint8_t RDMSR[] = { 0x0f, 0x32 };
static const uint8_t RDPMC[] = { 0x0f, 0x33 };

static bool access_register(CPUX86State *env, const uint8_t *insn, enum vpmu_space space,
			    uint64_t *value, uintptr_t retaddr)
{
	GuestPMU *guest = env_archcpu(env)->vpmu;
	struct vpmu_cost cost = x86_decode(insn, sizeof(WRMSR), 64)->cost;
	uint32_t address = env->regs[R_ECX];
	bool write = insn == WRMSR;
	enum vpmu_access result = write ? guest_pmu_write(guest, &cost, space, address, *value) :
					  guest_pmu_read(guest, &cost, space, address, value);

	if (result == VPMU_ACCESS_UNCLAIMED && space == VPMU_SPACE_MSR)
		return x86_access_free_counter(guest, &cost, address, value, write);
	if (result == VPMU_ACCESS_NEEDS_MEETING)
		result = guest_pmu_access_exclusively(guest, &cost, space, address, value, write,
						      retaddr);
	if (result == VPMU_ACCESS_FAULT)
		raise_exception_ra(env, EXCP0D_GPF, retaddr);
	if (write && result == VPMU_ACCESS_OK)
		x86_recording_follow(guest);
	return result == VPMU_ACCESS_OK;
}

static void set_edx_eax(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = (uint32_t)(value >> 32);
}

static bool read_register(CPUX86State *env, const uint8_t *insn, enum vpmu_space space,
			  uintptr_t retaddr)
{
	uint64_t value = 0;

	if (!access_register(env, insn, space, &value, retaddr))
		return false;
	set_edx_eax(env, value);
	return true;
}

bool x86_vpmu_rdmsr(CPUX86State *env, uintptr_t retaddr)
{
	const GuestPMU *guest = env_archcpu(env)->vpmu;
	uint32_t msr = env->regs[R_ECX];

	if (!guest)
		return false;
	if (msr == MSR_IA32_MISC_ENABLE)
		set_edx_eax(env, vpmu_x86_amend_misc_enable(guest->pmu, env->msr_ia32_misc_enable));
	else if (msr == MSR_PLATFORM_INFO && IS_INTEL_CPU(env))
		set_edx_eax(env, PLATFORM_HAS_CPUID_FAULTING);
	else if (msr == MSR_MISC_FEATURES_ENABLES && IS_INTEL_CPU(env))
		set_edx_eax(env, x86_pmu(guest)->cpuid_faults);
	else
		return read_register(env, RDMSR, VPMU_SPACE_MSR, retaddr);
	return true;
}

bool x86_vpmu_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
	return env_archcpu(env)->vpmu && read_register(env, RDPMC, VPMU_SPACE_RDPMC, retaddr);
}

bool x86_vpmu_wrmsr(CPUX86State *env, uintptr_t retaddr)
{
	GuestPMU *guest = env_archcpu(env)->vpmu;
	uint64_t value = deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX]);

	if (!guest)
		return false;
	if ((uint32_t)env->regs[R_ECX] != MSR_MISC_FEATURES_ENABLES || !IS_INTEL_CPU(env))
		return access_register(env, WRMSR, VPMU_SPACE_MSR, &value, retaddr);
	if (value > 1)
		raise_exception_ra(env, EXCP0D_GPF, retaddr);
	x86_pmu(guest)->cpuid_faults = value;
	return true;
}
