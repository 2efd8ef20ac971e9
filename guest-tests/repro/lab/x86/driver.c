// SPDX-License-Identifier: MIT
/* The parts of a correct driver that several cases need. */
#include "lab.h"
#include "x86/debug-store.h"

#define AMD_SIGNATURE_EBX 0x68747541 /* "Auth" */
#define CPUID_PDCM BIT(15)
#define CPUID_PERFCTR_CORE BIT(23)
#define CPUID_PERFMON_V2 BIT(0)

static void probe_intel(struct pmu_model *pmu)
{
	static const struct event events[] = { { 0xc0, INSTRUCTIONS }, { 0x3c, CYCLES }, { 0 } };
	struct cpuid perfmon = cpuid(0xa);

	pmu->intel_version = perfmon.eax & 0xff;
	if (pmu->intel_version < 2)
		bail_out("CPUID shows no PMU of version 2 or later: give the VM one");
	pmu->general = perfmon.eax >> 8 & 0xff;
	pmu->width = perfmon.eax >> 16 & 0xff;
	/* The library knows the first three. */
	pmu->fixed = (perfmon.edx & 0x1f) < 3 ? perfmon.edx & 0x1f : 3;
	pmu->full_width_alias = (cpuid(1).ecx & CPUID_PDCM) &&
				(rdmsr(IA32_PERF_CAPABILITIES) & CAPABILITY_FULL_WIDTH);
	pmu->recording = cpuid(1).edx & CPUID_DEBUG_STORE;
	pmu->events = events;
}

static void probe_amd(struct pmu_model *pmu)
{
	static const struct event events[] = { { 0xc0, INSTRUCTIONS }, { 0x76, CYCLES }, { 0 } };

	pmu->perfctr_core = cpuid(0x80000001).ecx & CPUID_PERFCTR_CORE;
	pmu->perfmon_v2 = cpuid(0x80000022).eax & CPUID_PERFMON_V2;
	pmu->general = pmu->perfctr_core ? 6 : AMD_LEGACY_COUNTERS;
	pmu->width = 48;
	pmu->events = events;
}

void probe_pmu(void)
{
	static struct pmu_model found;

	if (cpuid(0).ebx == AMD_SIGNATURE_EBX)
		probe_amd(&found);
	else
		probe_intel(&found);
	model = &found;
}

uint64_t events_to_go(uint64_t events)
{
	return -events & counter_mask();
}

void start_sampling(const struct counter *counter, uint64_t period)
{
	write_msr(counter->value_msr, events_to_go(period));
	write_msr(counter->control_msr, counter_control(counter, SELECT_USR | SELECT_INT));
}

void acknowledge(const struct counter *counter)
{
	if (has_global_control())
		wrmsr(status_clear_msr(), counter->global_bit);
	apic_write(APIC_LVTPC, APIC_NMI);
}

void restore_count_in_two_parts(const struct counter *counter, uint64_t count)
{
	const uint64_t instructions = 0x100, in_software = count & ~LOW_BITS(31);
	uint64_t loaded, later;

	say("Keep %#lx in software, and load only the low 31 bits.", in_software);
	write_msr(counter->value_msr, count - in_software);
	loaded = in_software + read_msr(counter->value_msr);

	say("Count %#lx instructions.", instructions);
	counter_start(counter, SELECT_USR);
	run_task(instructions);
	counter_stop(counter);
	later = in_software + read_msr(counter->value_msr);
	conclude(false, loaded == count && later == count + instructions,
		 "the two parts add up to %#lx at the first try, and then to %#lx", loaded, later);
}

uint64_t loop_and_return(uint64_t rounds);

void run_task(uint64_t instructions)
{
	run_in_user_mode(loop_and_return, instructions - TASK_OVERHEAD);
}
