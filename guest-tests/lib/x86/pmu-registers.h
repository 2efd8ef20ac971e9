/* SPDX-License-Identifier: MIT */
/* The PMU's registers, written down apart from the engine so that its mistakes cannot hide. */
#ifndef LIB_X86_PMU_REGISTERS_H
#define LIB_X86_PMU_REGISTERS_H

#define IA32_PMC(i) (0xc1 + (i))
#define IA32_PERFEVTSEL(i) (0x186 + (i))
#define IA32_MISC_ENABLE 0x1a0
#define IA32_DEBUGCTL 0x1d9
#define IA32_FIXED_CTR(i) (0x309 + (i))
#define IA32_PERF_CAPABILITIES 0x345
#define IA32_FIXED_CTR_CTRL 0x38d
#define IA32_GLOBAL_STATUS 0x38e
#define IA32_GLOBAL_CTRL 0x38f
#define IA32_GLOBAL_OVF_CTRL 0x390
#define IA32_GLOBAL_STATUS_SET 0x391
#define IA32_GLOBAL_INUSE 0x392
#define IA32_A_PMC(i) (0x4c1 + (i))
#define MSR_OFFCORE_RSP(i) (0x1a6 + (i))

#define AMD_LEGACY_SELECT(i) (0xc0010000 + (i))
#define AMD_LEGACY_COUNTER(i) (0xc0010004 + (i))
#define AMD_LEGACY_COUNTERS 4
#define AMD_CORE_SELECT(i) (0xc0010200 + 2 * (i))
#define AMD_CORE_COUNTER(i) (0xc0010201 + 2 * (i))
#define AMD_GLOBAL_STATUS 0xc0000300
#define AMD_GLOBAL_CTRL 0xc0000301
#define AMD_GLOBAL_STATUS_CLEAR 0xc0000302
#define AMD_GLOBAL_STATUS_SET 0xc0000303

#define SELECT_USR BIT(16)
#define SELECT_OS BIT(17)
#define SELECT_EDGE BIT(18)
#define SELECT_INT BIT(20)
#define SELECT_ANY_THREAD BIT(21)
#define SELECT_ENABLE BIT(22)
#define SELECT_INVERT BIT(23)
#define SELECT_CMASK(n) ((uint64_t)(n) << 24)
#define SELECT_GUEST_ONLY BIT(40)
#define SELECT_HOST_ONLY BIT(41)

#define FIXED_OS 0x1
#define FIXED_USR 0x2
#define FIXED_ANY_THREAD 0x4
#define FIXED_PMI 0x8
#define FIXED_FIELD(i, bits) ((uint64_t)(bits) << 4 * (i))

#define GLOBAL_FIXED(i) BIT(32 + (i))
#define STATUS_LBRS_FROZEN BIT(58)
#define STATUS_COUNTERS_FROZEN BIT(59)
#define STATUS_SGX BIT(60)
#define STATUS_UNCORE BIT(61)
#define STATUS_DS_BUFFER BIT(62)
#define STATUS_CONDITION_CHANGED BIT(63)
#define INUSE_PMI BIT(63)

#define DEBUGCTL_LBR BIT(0)
#define DEBUGCTL_BTF BIT(1)
#define DEBUGCTL_FREEZE_LBRS BIT(11)
#define DEBUGCTL_FREEZE_COUNTERS BIT(12)

#define CAPABILITY_FULL_WIDTH BIT(13)
#define RDPMC_FIXED(i) (0x40000000 + (i))

#endif
