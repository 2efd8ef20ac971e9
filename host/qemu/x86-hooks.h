/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the patches to target/i386 call. */
#ifndef VPMU_X86_HOOKS_H
#define VPMU_X86_HOOKS_H

#include "tcg-hooks.h"

/* Sets cpu->vpmu if the CPU's properties ask for a PMU of ours. */
bool x86_vpmu_realize(X86CPU *cpu, Error **errp);
void x86_vpmu_unrealize(X86CPU *cpu);
/* A CPU that fails to realize is never unrealized. */
void x86_vpmu_finalize(Object *cpu);

/* The features that the accelerator need not support, because the PMU sees to them. */
uint64_t x86_vpmu_features(const X86CPU *cpu, FeatureWord word);

void x86_vpmu_cpuid(const X86CPU *cpu, uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
		    uint32_t *edx);

/* Each carries out the whole instruction, raises #GP, or returns false if it is not ours. */
bool x86_vpmu_rdmsr(CPUX86State *env, uintptr_t retaddr);
bool x86_vpmu_wrmsr(CPUX86State *env, uintptr_t retaddr);
bool x86_vpmu_rdpmc(CPUX86State *env, uintptr_t retaddr);

/* Raises #GP if CPUID faulting says so. */
void x86_vpmu_check_cpuid(CPUX86State *env, uintptr_t retaddr);

void x86_vpmu_lvtpc_written(X86CPU *cpu);

void x86_vpmu_note_insn(VPMUBlock *block, const uint8_t *bytes, size_t length, bool code64);

void x86_vpmu_leave_space(CPUX86State *env, uint64_t next_cr3);

/* Round the delivery of any interrupt or exception, which is a branch that no block logs. */
typedef struct X86Interrupted {
	uint64_t ip;
	unsigned int place;
} X86Interrupted;

X86Interrupted x86_vpmu_before_interrupt(X86CPU *cpu);
void x86_vpmu_after_interrupt(X86CPU *cpu, X86Interrupted interrupted);

/* A software interrupt, raised under @hflags, has reached its handler. */
void x86_vpmu_retire_int(X86CPU *cpu, uint32_t hflags);

#endif
