/* SPDX-License-Identifier: MIT */
/* What Intel's and AMD's PMUs have in common. */
#ifndef VPMU_MODELS_X86_H
#define VPMU_MODELS_X86_H

#include <vpmu/x86.h>

#include "core/patterns.h"
#include "core/pmu.h"
#include "models/events.h"

#define EVTSEL_EVENT UINT64_C(0xff)
#define EVTSEL_USR BIT(16)
#define EVTSEL_OS BIT(17)
#define EVTSEL_EDGE BIT(18)
#define EVTSEL_INT BIT(20)
#define EVTSEL_EN BIT(22)
#define EVTSEL_INV BIT(23)
#define EVTSEL_CMASK_SHIFT 24
#define EVTSEL_CMASK (UINT64_C(0xff) << EVTSEL_CMASK_SHIFT)
#define EVTSEL_EVENT_HIGH (UINT64_C(0xf) << 32) /* AMD's */
#define EVTSEL_THRESHOLD (EVTSEL_EDGE | EVTSEL_INV | EVTSEL_CMASK)
/* With the event and its unit mask: all that changes what is counted. */
#define EVTSEL_CODE (UINT64_C(0xffff) | EVTSEL_THRESHOLD)

/* clang-format off */
#define MSR(address, name, text, ...) { name, text, VPMU_SPACE_MSR, address, __VA_ARGS__ }
#define RDPMC(address, name, text) \
	{ name, text, VPMU_SPACE_RDPMC, address, .stride = 1, .read_only = true }
/* clang-format on */

extern const struct vpmu_model intel_core2, intel_haswell, intel_skylake, intel_icelake;
extern const struct vpmu_model amd_k8, amd_zen2, amd_zen4;

bool x86_reserves(enum vpmu_space space, uint32_t address);

/* Decodes the bits of an event select that both vendors share. */
struct counter_setup x86_evtsel_setup(uint64_t evtsel);

/* What @events become under the EVTSEL_THRESHOLD bits of @code. */
uint64_t x86_apply_threshold(uint64_t events, uint64_t code);

/* Passes on the rows' codes, each under the thresholds with which it counts. */
void x86_list_patterns(const struct pattern_sink *sink);

/* These find the vendors' bits cleared, and set those that apply. */
void intel_fill_cpuid(const struct vpmu *pmu, uint32_t leaf, struct vpmu_cpuid *cpuid);
void amd_fill_cpuid(const struct vpmu *pmu, uint32_t leaf, struct vpmu_cpuid *cpuid);

#define CPUID_FEATURES 0x1u
#define CPUID_ARCH_PERFMON 0xau
#define CPUID_EXT_FEATURES 0x80000001u
#define CPUID_EXT_PERFMON 0x80000022u

#define CPUID_ECX_DTES64 (1u << 2)
#define CPUID_ECX_DS_CPL (1u << 4)
#define CPUID_ECX_PDCM (1u << 15)
#define CPUID_EDX_DS (1u << 21)
#define CPUID_EXT_ECX_PERFCTR_CORE (1u << 23)

#endif
