/* SPDX-License-Identifier: MIT */
/* What Intel's and AMD's PMUs have in common. */
#ifndef VPMU_MODELS_X86_COMMON_H
#define VPMU_MODELS_X86_COMMON_H

#include <vpmu/x86.h>

#include "core/patterns.h"
#include "core/pmu.h"
#include "models/events.h"

#define EVTSEL_EVENT UINT64_C(0xff)
#define EVTSEL_UNIT_MASK UINT64_C(0xff00)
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
#define EVTSEL_CODE (EVTSEL_EVENT | EVTSEL_UNIT_MASK | EVTSEL_THRESHOLD)

/* clang-format off */
#define MSR(address, name, text, ...) { name, text, VPMU_SPACE_MSR, address, __VA_ARGS__ }
#define RDPMC(address, name, text) \
	{ name, text, VPMU_SPACE_RDPMC, address, .stride = 1, .read_only = true }
/* clang-format on */

/* For a model's info. */
#define INTEL_CPU                                                           \
	.architecture = VPMU_ARCHITECTURE_X86, .vendor = VPMU_VENDOR_INTEL, \
	.cpuid_vendor = "GenuineIntel"
#define AMD_CPU                                                           \
	.architecture = VPMU_ARCHITECTURE_X86, .vendor = VPMU_VENDOR_AMD, \
	.cpuid_vendor = "AuthenticAMD"
#define AVX2_CPU_FLAGS                                                                            \
	"cx16 lahf_lm ssse3 sse4_1 sse4_2 popcnt aes pclmulqdq xsave xsaveopt avx avx2 f16c fma " \
	"bmi1 bmi2 movbe rdrand fsgsbase rdtscp"

extern const struct vpmu_format_info x86_evtsel_format;

bool x86_reserves(enum vpmu_space space, uint32_t address);

/* Decodes the bits of an event select that both vendors share. */
struct counter_setup x86_evtsel_setup(uint64_t evtsel);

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
