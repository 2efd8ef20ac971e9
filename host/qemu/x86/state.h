/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an x86 CPU keeps beside its PMU. */
#ifndef VPMU_QEMU_X86_STATE_H
#define VPMU_QEMU_X86_STATE_H

#include "qemu/guest-pmu.h"

#include <vpmu/x86.h>

typedef struct X86PMU {
	GuestPMU guest;
	uint32_t traced_lvtpc; /* as the trace last showed it */
	bool cpuid_faults; /* outside ring 0 */
	struct {
		uint32_t wanted; /* as vpmu_recording() last said */
		int bts_channel;
		bool bts_due, in_branches;
	} recording;
	struct {
		bool running;
		int channel;
		uint64_t base;
	} free_counters[VPMU_EVENT_REF_CYCLES + 1]; /* by event */
} X86PMU;

/* So a pointer to either is one to both, as the saved state's subsections need. */
QEMU_BUILD_BUG_ON(offsetof(X86PMU, guest) != 0);

static inline X86PMU *x86_pmu(const GuestPMU *guest)
{
	return (X86PMU *)guest;
}

static inline uint64_t x86_linear_ip(const CPUX86State *env)
{
	return env->hflags & HF_CS64_MASK ? env->eip : (uint32_t)(env->segs[R_CS].base + env->eip);
}

static inline unsigned int x86_mode(CPUState *cpu)
{
	uint32_t hflags = cpu_env(cpu)->hflags;

	return ((hflags & HF_CPL_MASK ? MODE_USER : 0) |
		(hflags & HF_GUEST_MASK ? MODE_NESTED : 0)) %
	       cpu->vpmu->modes;
}

#endif
