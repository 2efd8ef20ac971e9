// SPDX-License-Identifier: GPL-2.0-or-later
/* x86 instructions under TCG: what they cost, and those that reach the PMU. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "target/i386/tcg/helper-tcg.h"

#include "x86-pmu.h"
#include "x86-recording.h"

/* rr records what CPUID answers by making it fault. TCG itself cannot. */
#define MSR_PLATFORM_INFO 0xce
#define PLATFORM_HAS_CPUID_FAULTING BIT_ULL(31)
#define MSR_MISC_FEATURES_ENABLES 0x140

static const uint8_t WRMSR[] = { 0x0f, 0x30 };
static const uint8_t RDMSR[] = { 0x0f, 0x32 };
static const uint8_t RDPMC[] = { 0x0f, 0x33 };
static const uint8_t INT_N[] = { 0xcd, 0x00 };

static struct vpmu_cost cost_of(const uint8_t insn[2])
{
	return vpmu_x86_cost(insn, 2, true);
}

static unsigned int place_under(uint32_t hflags)
{
	return (hflags & HF_CPL_MASK ? PLACE_USER : 0) |
	       (hflags & HF_GUEST_MASK ? PLACE_NESTED : 0);
}

static unsigned int current_place(CPUState *cpu)
{
	return place_under(cpu_env(cpu)->hflags) % cpu->vpmu->places;
}

static bool interrupt_due(CPUState *cpu)
{
	uint32_t ours = CPU_INTERRUPT_NMI | CPU_INTERRUPT_HARD | CPU_INTERRUPT_SMI;

	return !(cpu->singlestep_enabled & SSTEP_NOIRQ) &&
	       x86_cpu_pending_interrupt(cpu, (int)(qatomic_read(&cpu->interrupt_request) & ours));
}

const VPMUTarget x86_vpmu_target = {
	.place = current_place,
	.interrupt_due = interrupt_due,
	.after_sync = x86_recording_after_sync,
};

void x86_vpmu_note_insn(VPMUBlock *block, const uint8_t *bytes, size_t length, bool code64)
{
	struct vpmu_cost cost = vpmu_x86_cost(bytes, length, code64);

	tcg_vpmu_note_insn(block, block->db->pc_next, length, &cost);
	/* This decodes it again, so only while somebody counts loads. */
	if (block->level & LEVEL_MEMORY)
		tcg_vpmu_note_extra_loads(block, vpmu_x86_extra_loads(bytes, length, code64));
}

/* With page-table isolation, a Linux process has two roots in neighbouring pages. */
void x86_vpmu_leave_space(CPUX86State *env, uint64_t next_cr3)
{
	tcg_vpmu_leave_space(env_cpu(env), next_cr3 >> (TARGET_PAGE_BITS + 1));
}

void x86_vpmu_retire_int(X86CPU *cpu, uint32_t hflags)
{
	struct vpmu_cost cost = cost_of(INT_N);

	tcg_vpmu_retire(CPU(cpu), place_under(hflags) % CPU(cpu)->vpmu->places, &cost);
}

bool x86_vpmu_registers(const CPUX86State *env, struct vpmu_x86_registers *registers)
{
	bool code64 = env->hflags & HF_CS64_MASK;

	*registers = (struct vpmu_x86_registers){
		.ip = code64 ? env->eip : (uint32_t)(env->segs[R_CS].base + env->eip),
		.cr0 = env->cr[0],
		.cr3 = env->cr[3],
		.cr4 = env->cr[4],
		.efer = env->efer,
		.gs_base = env->segs[R_GS].base,
		.kernel_gs_base = env->kernelgsbase,
		.lstar = env->lstar,
		.user = env->hflags & HF_CPL_MASK,
		.code64 = code64,
	};
	memcpy(registers->general, env->regs, sizeof(registers->general));
	return !(env->hflags & HF_GUEST_MASK);
}

static bool access_register(CPUX86State *env, const uint8_t *insn, enum vpmu_space space,
			    uint64_t *value, uintptr_t retaddr)
{
	GuestPMU *guest = env_archcpu(env)->vpmu;
	struct vpmu_cost cost = cost_of(insn);
	uint32_t address = env->regs[R_ECX];
	bool write = insn == WRMSR;
	enum vpmu_access result = write ? guest_pmu_write(guest, &cost, space, address, *value) :
					  guest_pmu_read(guest, &cost, space, address, value);

	if (result == VPMU_ACCESS_UNCLAIMED && space == VPMU_SPACE_MSR)
		return x86_vpmu_access_free_counter(guest, &cost, address, value, write);
	if (result == VPMU_ACCESS_NEEDS_MEETING)
		result = guest_pmu_access_in_meeting(guest, &cost, space, address, value, write,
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
		set_edx_eax(env, guest->cpuid_faults);
	else
		return read_register(env, RDMSR, VPMU_SPACE_MSR, retaddr);
	return true;
}

void x86_vpmu_check_cpuid(CPUX86State *env, uintptr_t retaddr)
{
	const GuestPMU *guest = env_archcpu(env)->vpmu;

	if (guest && guest->cpuid_faults && (env->hflags & HF_CPL_MASK))
		raise_exception_ra(env, EXCP0D_GPF, retaddr);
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
	guest->cpuid_faults = value;
	return true;
}
