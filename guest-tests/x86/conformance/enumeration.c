// SPDX-License-Identifier: MIT
/* CPUID and the capability registers describe the model, and promise nothing more. */
#include "test.h"
#include "x86/pmu.h"
#include "x86/trap.h"

#define VENDOR_INTEL_EBX 0x756e6547 /* "Genu" */
#define VENDOR_AMD_EBX 0x68747541 /* "Auth" */

#define ABSENT_REFERENCE_CYCLES BIT(2)
#define ABSENT_LLC_REFERENCES BIT(3)
#define ABSENT_LLC_MISSES BIT(4)
#define ABSENT_BRANCH_MISSES BIT(6)
#define ABSENT_SLOTS BIT(7)
/* The KVM host of these tests has no event that means quite the same. */
#define ABSENT_ON_ZEN2 (ABSENT_LLC_REFERENCES | ABSENT_LLC_MISSES | ABSENT_BRANCH_MISSES)
#define ANY_THREAD_DEPRECATED BIT(15)

#define MISC_PERFMON BIT(7)
#define MISC_NO_BTS BIT(11)
#define MISC_NO_PEBS BIT(12)

static bool bit(uint32_t word, unsigned int n)
{
	return word >> n & 1;
}

GUEST_TEST(the_cpu_is_of_the_pmus_vendor)
{
	expect_eq(cpuid(0).ebx, is_intel() ? VENDOR_INTEL_EBX : VENDOR_AMD_EBX, "CPUID.0 EBX");
}

GUEST_TEST_IF(is_intel, leaf_0xa_describes_the_counters)
{
	bool v5 = model->intel_version >= 5;
	struct cpuid leaf = cpuid(0xa);

	expect_eq(leaf.eax & 0xff, model->intel_version, "version");
	expect_eq(leaf.eax >> 8 & 0xff, model->general, "general counters");
	expect_eq(leaf.eax >> 16 & 0xff, model->width, "their width");
	expect_eq(leaf.eax >> 24, v5 ? 8 : 7, "length of the event mask");
	expect_eq(leaf.ebx,
		  (under_kvm() ? ABSENT_ON_ZEN2 : 0) | (v5 ? ABSENT_SLOTS : 0) |
			  (find_event(REFERENCE_CYCLES) ? 0 : ABSENT_REFERENCE_CYCLES),
		  "absent events");
	expect_eq(leaf.ecx, v5 ? LOW_BITS(model->fixed) : 0, "bitmap of fixed counters");
	expect_eq(leaf.edx, model->fixed | model->width << 5 | (v5 ? ANY_THREAD_DEPRECATED : 0),
		  "fixed counters, their width, and AnyThread");
}

GUEST_TEST(only_working_features_are_advertised)
{
	uint32_t extended = cpuid(0x80000001).ecx;

	expect_eq(bit(cpuid(1).ecx, 15), is_intel(), "PDCM");
	expect_eq(bit(cpuid(1).ecx, 2), has_recording(), "DTES64");
	expect_eq(bit(cpuid(1).ecx, 4), has_recording(), "DS-CPL");
	expect_eq(bit(cpuid(1).edx, 21), has_recording(), "DS");
	expect_eq(bit(cpuid(7).ebx, 4), 0, "HLE");
	expect_eq(bit(cpuid(7).ebx, 11), 0, "RTM");
	expect_eq(bit(cpuid(7).edx, 19), 0, "architectural LBRs");
	expect_eq(bit(extended, 10), 0, "IBS");
	expect_eq(bit(extended, 23), model->perfctr_core, "PerfCtrCore");
	expect_eq(bit(extended, 24), 0, "northbridge counters");
	expect_eq(bit(extended, 28), 0, "LLC counters");
}

GUEST_TEST_IF(is_amd, leaf_0x80000022_describes_perfmon_v2)
{
	struct cpuid leaf = cpuid(0x80000022);

	expect_eq(leaf.eax, model->perfmon_v2, "features");
	expect_eq(leaf.ebx, model->perfmon_v2 ? model->general : 0, "counters");
	expect_eq(cpuid(0xa).eax, 0, "Intel's leaf");
}

GUEST_TEST_IF(is_intel, perf_capabilities_give_the_record_formats_and_full_width_writes)
{
	/* The format, that a record comes after its instruction and has registers, and the
	 * baseline. */
	uint64_t pebs = has_adaptive_pebs() ? 0x44c0 : has_intel_v4() ? 0x3c0 : 0x2c0;
	uint64_t lbrs = has_intel_v4() ? 5 : 4;

	expect_eq(rdmsr(IA32_PERF_CAPABILITIES),
		  (model->full_width_alias ? CAPABILITY_FULL_WIDTH : 0) |
			  (has_recording() ? pebs : 0) | (has_lbr_stack() ? lbrs : 0),
		  "PERF_CAPABILITIES");
}

GUEST_TEST_IF(is_intel, misc_enable_shows_whether_the_pmu_has_bts_and_pebs)
{
	const uint64_t bits = MISC_PERFMON | MISC_NO_BTS | MISC_NO_PEBS;
	uint64_t value = rdmsr(IA32_MISC_ENABLE);

	expect_eq(value & bits, has_recording() ? MISC_PERFMON : bits, "at first");
	try_wrmsr(IA32_MISC_ENABLE, value ^ bits);
	expect_eq(rdmsr(IA32_MISC_ENABLE), value, "after an attempt to change the bits");
}
