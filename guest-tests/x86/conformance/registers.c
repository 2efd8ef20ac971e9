// SPDX-License-Identifier: MIT
/* Which bits each register keeps, drops or faults on, and which registers are absent. */
#include "test.h"
#include "x86/debug-store.h"
#include "x86/trap.h"

#define ALL_BITS (~0UL)
#define AMD_SELECT_BITS 0x30fffd7ffffUL
#define MOST_INTEL_COUNTERS 8

static uint64_t read_or_fail(uint32_t msr)
{
	uint64_t value;

	expect_eq(try_rdmsr(msr, &value), NO_FAULT, "fault on reading MSR %#x", msr);
	return value;
}

/* A write that faults must change nothing, even by those of its bits that are legal. */
static void check_bits(uint32_t msr, uint64_t accepted, uint64_t kept)
{
	uint64_t lowest_kept = kept & -kept;

	for (unsigned int n = 0; n < 64; n++) {
		bool legal = accepted & BIT(n);

		expect_eq(try_wrmsr(msr, 0), NO_FAULT, "fault on writing 0 to MSR %#x", msr);
		expect_eq(try_wrmsr(msr, legal ? BIT(n) : BIT(n) | lowest_kept),
			  legal ? NO_FAULT : VECTOR_GP, "fault on writing bit %u of MSR %#x", n,
			  msr);
		expect_eq(read_or_fail(msr), BIT(n) & kept, "MSR %#x after writing bit %u", msr, n);
	}
	expect_eq(try_wrmsr(msr, accepted), NO_FAULT, "fault on all legal bits of MSR %#x", msr);
	expect_eq(read_or_fail(msr), kept, "MSR %#x after writing all legal bits", msr);
	try_wrmsr(msr, 0);
}

static void check_read_only(uint32_t msr)
{
	uint64_t value = read_or_fail(msr);

	expect_eq(try_wrmsr(msr, value), VECTOR_GP, "fault on writing MSR %#x back", msr);
	for (unsigned int n = 0; n < 64; n++)
		expect_eq(try_wrmsr(msr, BIT(n)), VECTOR_GP, "fault on bit %u of MSR %#x", n, msr);
	expect_eq(read_or_fail(msr), value, "MSR %#x afterwards", msr);
}

static void check_absent(uint32_t first, uint32_t end)
{
	for (uint32_t msr = first; msr < end; msr++) {
		uint64_t value;

		expect_eq(try_rdmsr(msr, &value), VECTOR_GP, "fault on reading MSR %#x", msr);
		expect_eq(try_wrmsr(msr, 0), VECTOR_GP, "fault on writing MSR %#x", msr);
	}
}

GUEST_TEST_IF(is_intel, event_selects_fault_on_reserved_bits)
{
	uint64_t bits = LOW_BITS(32) & ~(model->intel_version < 3 ? SELECT_ANY_THREAD : 0);

	if (has_adaptive_pebs())
		bits |= SELECT_ADAPTIVE;
	for (unsigned int i = 0; i < model->general; i++)
		check_bits(IA32_PERFEVTSEL(i), bits, bits);
}

GUEST_TEST_IF(is_intel, fixed_counter_control_faults_on_reserved_bits)
{
	uint64_t field = model->intel_version < 3 ? 0xf & ~FIXED_ANY_THREAD : 0xf, bits = 0;

	if (has_adaptive_pebs())
		field |= FIXED_ADAPTIVE;
	for (unsigned int i = 0; i < model->fixed; i++)
		bits |= FIXED_FIELD(i, field);
	check_bits(IA32_FIXED_CTR_CTRL, bits, bits);
}

GUEST_TEST_IF(is_intel, fixed_counters_take_their_whole_width_and_no_more)
{
	for (unsigned int i = 0; i < model->fixed; i++)
		check_bits(IA32_FIXED_CTR(i), counter_mask(), counter_mask());
}

GUEST_TEST_IF(is_intel, legacy_writes_extend_the_sign_of_bit_31)
{
	for (unsigned int i = 0; i < model->general; i++) {
		for (unsigned int n = 0; n < 64; n++) {
			uint64_t kept =
				n == 31 ? counter_mask() & ~LOW_BITS(31) : BIT(n) & LOW_BITS(31);

			expect_eq(try_wrmsr(IA32_PMC(i), BIT(n)), NO_FAULT, "fault on bit %u", n);
			expect_eq(rdmsr(IA32_PMC(i)), kept, "PMC%u after writing bit %u", i, n);
		}
	}
}

static bool has_full_width_alias(void)
{
	return model->full_width_alias;
}

static void check_alias(uint32_t msr, uint32_t alias, uint64_t value)
{
	wrmsr(msr, value);
	expect_eq(rdmsr(alias), value, "MSR %#x after a write to %#x", alias, msr);
}

GUEST_TEST_IF(has_full_width_alias, full_width_writes_store_the_value_as_it_is)
{
	for (unsigned int i = 0; i < model->general; i++) {
		check_bits(IA32_A_PMC(i), counter_mask(), counter_mask());
		check_alias(IA32_A_PMC(i), IA32_PMC(i), 0x123480000000 + i);
		check_alias(IA32_PMC(i), IA32_A_PMC(i), 0x1234 + i);
	}
}

GUEST_TEST_IF(is_intel, global_registers_fault_on_reserved_bits)
{
	check_bits(IA32_GLOBAL_CTRL, global_counter_bits(), global_counter_bits());
	check_bits(IA32_GLOBAL_OVF_CTRL, clearable_status_bits(), 0);
	if (has_intel_v4())
		check_bits(IA32_GLOBAL_STATUS_SET,
			   clearable_status_bits() & ~STATUS_CONDITION_CHANGED, 0);
}

GUEST_TEST_IF(is_intel, debugctl_faults_on_absent_features)
{
	uint64_t bits =
		DEBUGCTL_LBR | DEBUGCTL_BTF | DEBUGCTL_FREEZE_LBRS | DEBUGCTL_FREEZE_COUNTERS;

	/* BTS comes on, so it must have nowhere to write. */
	if (has_recording()) {
		wrmsr(IA32_DS_AREA, MAPPED_SIZE);
		bits |= DEBUGCTL_TR | DEBUGCTL_BTS | DEBUGCTL_BTINT | DEBUGCTL_BTS_OFF_OS |
			DEBUGCTL_BTS_OFF_USR;
	}
	check_bits(IA32_DEBUGCTL, bits, bits);
}

GUEST_TEST_IF(is_intel, read_only_registers_fault_on_any_write)
{
	check_read_only(IA32_PERF_CAPABILITIES);
	check_read_only(IA32_GLOBAL_STATUS);
	if (has_intel_v4())
		check_read_only(IA32_GLOBAL_INUSE);
}

GUEST_TEST_IF(is_amd, reserved_bits_are_dropped_without_a_fault)
{
	for (unsigned int i = 0; i < AMD_LEGACY_COUNTERS; i++) {
		check_bits(AMD_LEGACY_SELECT(i), ALL_BITS, AMD_SELECT_BITS);
		check_bits(AMD_LEGACY_COUNTER(i), ALL_BITS, counter_mask());
	}
	for (unsigned int i = 0; model->perfctr_core && i < model->general; i++) {
		check_bits(AMD_CORE_SELECT(i), ALL_BITS, AMD_SELECT_BITS);
		check_bits(AMD_CORE_COUNTER(i), ALL_BITS, counter_mask());
	}
	if (model->perfmon_v2) {
		check_bits(AMD_GLOBAL_CTRL, ALL_BITS, global_counter_bits());
		check_bits(AMD_GLOBAL_STATUS, ALL_BITS, 0);
		check_bits(AMD_GLOBAL_STATUS_CLEAR, ALL_BITS, 0);
		check_bits(AMD_GLOBAL_STATUS_SET, ALL_BITS, 0);
	}
}

static bool has_perfctr_core(void)
{
	return model->perfctr_core;
}

GUEST_TEST_IF(has_perfctr_core, legacy_registers_alias_the_first_four_counters)
{
	for (unsigned int i = 0; i < AMD_LEGACY_COUNTERS; i++) {
		check_alias(AMD_LEGACY_SELECT(i), AMD_CORE_SELECT(i), 0x10 + i);
		check_alias(AMD_CORE_SELECT(i), AMD_LEGACY_SELECT(i), 0x20 + i);
		check_alias(AMD_LEGACY_COUNTER(i), AMD_CORE_COUNTER(i), 0x123480000000 + i);
		check_alias(AMD_CORE_COUNTER(i), AMD_LEGACY_COUNTER(i), 0x80000000 + i);
	}
}

GUEST_TEST(counters_do_not_share_registers)
{
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);

		counter_write(&counter, 100 + n);
		if (!counter.is_fixed)
			wrmsr(counter.control_msr, 1 + n);
	}
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);

		expect_eq(counter_read(&counter), 100 + n, "MSR %#x", counter.value_msr);
		if (!counter.is_fixed)
			expect_eq(rdmsr(counter.control_msr), 1 + n, "MSR %#x",
				  counter.control_msr);
	}
}

GUEST_TEST(intel_registers_that_the_model_lacks_fault)
{
	unsigned int general = is_intel() ? model->general : 0;

	check_absent(IA32_PMC(general), IA32_PMC(MOST_INTEL_COUNTERS));
	check_absent(IA32_PERFEVTSEL(general), IA32_PERFEVTSEL(MOST_INTEL_COUNTERS));
	check_absent(IA32_A_PMC(model->full_width_alias ? general : 0),
		     IA32_A_PMC(MOST_INTEL_COUNTERS));
	check_absent(IA32_FIXED_CTR(model->fixed), IA32_FIXED_CTR(4));
	if (!has_intel_v4())
		check_absent(IA32_GLOBAL_STATUS_SET, IA32_GLOBAL_INUSE + 1);
	if (is_amd()) {
		check_absent(IA32_PERF_CAPABILITIES, IA32_PERF_CAPABILITIES + 1);
		check_absent(IA32_FIXED_CTR_CTRL, IA32_GLOBAL_OVF_CTRL + 1);
	}
}

GUEST_TEST(amd_registers_that_the_model_lacks_fault)
{
	if (is_intel())
		check_absent(AMD_LEGACY_SELECT(0), AMD_LEGACY_COUNTER(AMD_LEGACY_COUNTERS));
	check_absent(AMD_CORE_SELECT(model->perfctr_core ? model->general : 0), AMD_CORE_SELECT(7));
	if (!model->perfmon_v2)
		check_absent(AMD_GLOBAL_STATUS, AMD_GLOBAL_STATUS_SET + 1);
}

GUEST_TEST(offcore_response_registers_came_with_version_3)
{
	uint64_t bits = model->offcore_bits;

	if (model->intel_version < 3) {
		check_absent(MSR_OFFCORE_RSP(0), MSR_OFFCORE_RSP(2));
		return;
	}
	check_bits(MSR_OFFCORE_RSP(0), bits, bits);
	check_bits(MSR_OFFCORE_RSP(1), bits, bits);
}

GUEST_TEST(registers_of_features_that_are_not_advertised_fault)
{
	const unsigned int depth = has_lbr_stack() ? lbr_depth() : 0;
	const struct {
		uint32_t first, count, present;
	} ranges[] = {
		{ MSR_LBR_SELECT, 2, depth ? 2 : 0 },
		{ 0x329, 1, 0 }, /* metrics */
		{ IA32_PEBS_ENABLE, 2, has_recording() + has_adaptive_pebs() },
		{ MSR_PEBS_LD_LAT, 2, has_recording() },
		{ IA32_DS_AREA, 1, has_recording() },
		{ 0x40, 4, 0 }, /* Core 2's LBRs */
		{ 0x60, 4, 0 },
		{ MSR_LBR_FROM(0), 32, depth },
		{ MSR_LBR_TO(0), 32, depth },
		{ MSR_LBR_INFO(0), 32, has_intel_v4() ? depth : 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		check_absent(ranges[i].first + ranges[i].present,
			     ranges[i].first + ranges[i].count);
}

GUEST_TEST_IF(has_recording, recording_registers_fault_on_reserved_bits)
{
	const uint64_t pebs = has_adaptive_pebs() ? global_counter_bits() : 0xf0000000f | BIT(63);
	const uint64_t groups = has_lbr_stack() ? 0xff00000f : 0x7;
	const uint64_t lower_half = LOW_BITS(has_adaptive_pebs() ? 56 : 47);

	check_bits(IA32_PEBS_ENABLE, pebs, pebs);
	if (has_adaptive_pebs())
		check_bits(MSR_PEBS_DATA_CFG, groups, groups);
	check_bits(MSR_PEBS_LD_LAT, 0xffff, 0xffff);
	check_bits(IA32_DS_AREA, lower_half, lower_half);
	expect_eq(try_wrmsr(IA32_DS_AREA, ~lower_half), NO_FAULT, "fault on a canonical address");
}

GUEST_TEST_IF(has_lbr_stack, lbr_registers_fault_on_reserved_bits)
{
	check_bits(MSR_LBR_SELECT, 0x3ff, 0x3ff);
	check_bits(MSR_LBR_TOS, lbr_depth() - 1, lbr_depth() - 1);
}

static uint64_t read_fault(uint64_t msr)
{
	uint64_t value;

	return try_rdmsr(msr, &value);
}

static uint64_t write_fault(uint64_t msr)
{
	return try_wrmsr(msr, 1);
}

GUEST_TEST(user_mode_cannot_touch_the_registers)
{
	uint32_t msr = nth_counter(0).value_msr;

	expect_eq(run_in_user_mode(read_fault, msr), VECTOR_GP, "fault on RDMSR");
	expect_eq(run_in_user_mode(write_fault, msr), VECTOR_GP, "fault on WRMSR");
	expect_eq(rdmsr(msr), 0, "the counter afterwards");
}
