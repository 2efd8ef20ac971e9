/* SPDX-License-Identifier: MIT */
/* Intel's debug store and last-branch stack, as a driver sees them. */
#ifndef LIB_X86_DEBUG_STORE_H
#define LIB_X86_DEBUG_STORE_H

#include "x86/pmu.h"

#define CPUID_DEBUG_STORE BIT(21)

#define MSR_LBR_SELECT 0x1c8
#define MSR_LBR_TOS 0x1c9
#define IA32_PEBS_ENABLE 0x3f1
#define MSR_PEBS_DATA_CFG 0x3f2
#define MSR_PEBS_LD_LAT 0x3f6
#define IA32_DS_AREA 0x600
#define MSR_LBR_FROM(i) (0x680 + (i))
#define MSR_LBR_TO(i) (0x6c0 + (i))
#define MSR_LBR_INFO(i) (0xdc0 + (i))

#define SELECT_ADAPTIVE BIT(34)
#define FIXED_ADAPTIVE BIT(32)
#define DATA_CFG_MEMORY BIT(0)
#define DATA_CFG_GPRS BIT(1)

#define DEBUGCTL_TR BIT(6)
#define DEBUGCTL_BTS BIT(7)
#define DEBUGCTL_BTINT BIT(8)
#define DEBUGCTL_BTS_OFF_OS BIT(9)
#define DEBUGCTL_BTS_OFF_USR BIT(10)

struct ds_buffer {
	uint64_t base, index, maximum, threshold;
};

struct debug_store {
	struct ds_buffer bts, pebs;
	uint64_t reload[8], fixed_reload[4];
};

struct bts_record {
	uint64_t from, to, flags;
};

struct pebs_record {
	uint64_t flags, ip, ax, bx, cx, dx, si, di, bp, sp, r8_to_r15[8];
	uint64_t status, address, source, latency, cause, tsx;
	uint64_t tsc; /* from format 3 */
};

/* Of format 4, with DATA_CFG_MEMORY and DATA_CFG_GPRS. */
struct adaptive_record {
	uint64_t format, cause, status, tsc;
	uint64_t address, source, latency, tsx;
	uint64_t flags, ip, ax, cx, dx, bx, sp, bp, si, di, r8_to_r15[8];
};

/* Of a counter that is not adaptive. */
static inline size_t pebs_record_size(void)
{
	unsigned int format = rdmsr(IA32_PERF_CAPABILITIES) >> 8 & 0xf;

	return format == 4 ? 32 : format == 3 ? 200 : 192;
}

static inline unsigned int lbr_depth(void)
{
	return has_intel_v4() ? 32 : 16;
}

/* An empty buffer, whose threshold is never reached. */
static inline struct ds_buffer ds_buffer_at(uintptr_t base, size_t size)
{
	return (struct ds_buffer){ base, base, base + size, UINT64_MAX };
}

#endif
