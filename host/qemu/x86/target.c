// SPDX-License-Identifier: GPL-2.0-or-later
/* x86, as the common code sees it. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "qemu/module.h"

#include "qemu/target.h"
#include "qemu/x86/apic.h"
#include "qemu/x86/cpuid.h"
#include "qemu/x86/crash-detector.h"
#include "qemu/x86/interrupts.h"
#include "qemu/x86/kvm.h"
#include "qemu/x86/monitor.h"
#include "qemu/x86/recording.h"
#include "qemu/x86/state.h"

static GuestPMU *pmu_of(CPUState *cpu)
{
	return X86_CPU(cpu)->vpmu;
}

static struct vpmu_kvm_vcpu *kvm_of(CPUState *cpu)
{
	return X86_CPU(cpu)->vpmu_kvm;
}

/* With AnyThread. */
static bool counts_whole_core(const struct vpmu_model *model)
{
	return vpmu_model_info(model)->vendor == VPMU_VENDOR_INTEL;
}

static const VPMUTarget target = {
	.architecture = VPMU_ARCHITECTURE_X86,
	.tcg.mode = x86_mode,
	.tcg.interrupt_due = x86_interrupt_due,
	.tcg.after_sync = x86_recording_after_sync,
	.tcg.describes_insns = true,
	.tcg.pins_registers = true,
	.tcg.sp_offset = offsetof(CPUX86State, regs[R_ESP]),
	.pmu_of = pmu_of,
	.interrupt = x86_deliver_pmi,
	.restored = x86_recording_follow,
	.configure_monitor = x86_configure_monitor,
	.map_doorbell = x86_map_doorbell,
	.recorder = &x86_recorder,
	.counts_whole_core = counts_whole_core,
	.reset = x86_reset_cpuid_faulting,
	.subsections = (const VMStateDescription *const[]){ &x86_vmstate_cpuid_faulting, NULL },
	.intercept_reset = x86_intercept_reset,
	.intercept_cpu_shutdown = x86_intercept_triple_fault,
	.kvm_of = kvm_of,
	.run_kvm_vcpu = kvm_vpmu_run,
	.allows_kvm_debugger = kvm_vpmu_allows_debugger,
};

static void register_target(void)
{
	vpmu_target_register(&target);
}

type_init(register_target)
