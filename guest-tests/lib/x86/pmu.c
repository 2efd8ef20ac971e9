// SPDX-License-Identifier: MIT
/* A driver that hides the vendors' register layouts from the tests. */
#include "x86/pmu.h"
#include "x86/apic.h"
#include "x86/debug-store.h"

struct counter general_counter(unsigned int index, const struct event *event)
{
	struct counter counter = {
		.control_msr = AMD_LEGACY_SELECT(index),
		.value_msr = AMD_LEGACY_COUNTER(index),
		.rdpmc_index = index,
		.global_bit = BIT(index),
		.index = index,
		.event = *event,
	};

	if (is_intel()) {
		counter.control_msr = IA32_PERFEVTSEL(index);
		counter.value_msr = IA32_PMC(index);
	} else if (model->perfctr_core) {
		counter.control_msr = AMD_CORE_SELECT(index);
		counter.value_msr = AMD_CORE_COUNTER(index);
	}
	return counter;
}

struct counter counter_of(unsigned int index, unsigned int counts)
{
	return general_counter(index, find_event(counts));
}

struct counter fixed_counter(unsigned int index)
{
	static const unsigned int counts[] = { INSTRUCTIONS, CYCLES, REFERENCE_CYCLES };

	if (index >= ARRAY_SIZE(counts))
		bail_out("there is no fixed counter %u", index);
	return (struct counter){
		.control_msr = IA32_FIXED_CTR_CTRL,
		.value_msr = IA32_FIXED_CTR(index),
		.rdpmc_index = RDPMC_FIXED(index),
		.global_bit = GLOBAL_FIXED(index),
		.is_fixed = true,
		.index = index,
		.event.counts = counts[index],
	};
}

struct counter nth_counter(unsigned int n)
{
	return n < model->general ? counter_of(n, INSTRUCTIONS) : fixed_counter(n - model->general);
}

unsigned int counter_count(void)
{
	return model->general + model->fixed;
}

/* The fields of the other fixed counters, which share the control register. */
static uint64_t neighbours_control(const struct counter *counter)
{
	if (!counter->is_fixed)
		return 0;
	return rdmsr(IA32_FIXED_CTR_CTRL) & ~FIXED_FIELD(counter->index, 0xf);
}

uint64_t counter_control(const struct counter *counter, uint64_t flags)
{
	unsigned int field = (flags & SELECT_OS ? FIXED_OS : 0) |
			     (flags & SELECT_USR ? FIXED_USR : 0) |
			     (flags & SELECT_ANY_THREAD ? FIXED_ANY_THREAD : 0) |
			     (flags & SELECT_INT ? FIXED_PMI : 0);

	if (counter->is_fixed)
		return neighbours_control(counter) | FIXED_FIELD(counter->index, field);
	return counter->event.code | flags | SELECT_ENABLE;
}

void counter_start(const struct counter *counter, uint64_t flags)
{
	wrmsr(counter->control_msr, counter_control(counter, flags));
}

void counter_stop(const struct counter *counter)
{
	wrmsr(counter->control_msr, neighbours_control(counter));
}

uint64_t counter_read(const struct counter *counter)
{
	return rdmsr(counter->value_msr);
}

void counter_write(const struct counter *counter, int64_t value)
{
	wrmsr(counter->value_msr, value & counter_mask());
}

uint64_t counter_mask(void)
{
	return LOW_BITS(model->width);
}

uint64_t global_counter_bits(void)
{
	return LOW_BITS(model->general) | LOW_BITS(model->fixed) << 32;
}

uint64_t clearable_status_bits(void)
{
	uint64_t bits = global_counter_bits();

	if (is_intel())
		bits |= STATUS_DS_BUFFER | STATUS_CONDITION_CHANGED;
	if (model->intel_version >= 3)
		bits |= STATUS_UNCORE;
	if (has_intel_v4())
		bits |= STATUS_LBRS_FROZEN | STATUS_COUNTERS_FROZEN | STATUS_SGX;
	return bits;
}

uint32_t global_control_msr(void)
{
	return is_intel() ? IA32_GLOBAL_CTRL : AMD_GLOBAL_CTRL;
}

uint32_t global_status_msr(void)
{
	return is_intel() ? IA32_GLOBAL_STATUS : AMD_GLOBAL_STATUS;
}

uint32_t status_clear_msr(void)
{
	return is_intel() ? IA32_GLOBAL_OVF_CTRL : AMD_GLOBAL_STATUS_CLEAR;
}

uint32_t status_set_msr(void)
{
	return is_intel() ? IA32_GLOBAL_STATUS_SET : AMD_GLOBAL_STATUS_SET;
}

void pmu_clear(void)
{
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);

		counter_stop(&counter);
		counter_write(&counter, 0);
	}
	if (is_intel())
		wrmsr(IA32_DEBUGCTL, 0);
	/* Not every kernel is told whether it is under KVM, which has no debug store. */
	if (model->recording && (cpuid(1).edx & CPUID_DEBUG_STORE))
		wrmsr(IA32_PEBS_ENABLE, 0);
	if (has_global_control()) {
		wrmsr(status_clear_msr(), clearable_status_bits());
		wrmsr(global_control_msr(), global_counter_bits());
	}
	apic_write(APIC_LVTPC, APIC_NMI);
}
