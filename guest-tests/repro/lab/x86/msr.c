// SPDX-License-Identifier: MIT
/* MSR accesses that go into the journal. */
#include "lab.h"
#include "x86/debug-store.h"

static const struct {
	const char *name;
	uint32_t first, count, stride;
} registers[] = {
	{ "IA32_PMC", IA32_PMC(0), 8, 1 },
	{ "IA32_A_PMC", IA32_A_PMC(0), 8, 1 },
	{ "IA32_PERFEVTSEL", IA32_PERFEVTSEL(0), 8, 1 },
	{ "IA32_FIXED_CTR", IA32_FIXED_CTR(0), 3, 1 },
	{ "IA32_PERF_CAPABILITIES", IA32_PERF_CAPABILITIES, 1, 0 },
	{ "IA32_PERF_GLOBAL_STATUS", IA32_GLOBAL_STATUS, 1, 0 },
	{ "IA32_PERF_GLOBAL_OVF_CTRL", IA32_GLOBAL_OVF_CTRL, 1, 0 },
	{ "IA32_PEBS_ENABLE", IA32_PEBS_ENABLE, 1, 0 },
	{ "IA32_DS_AREA", IA32_DS_AREA, 1, 0 },
	{ "PERF_CTL", AMD_CORE_SELECT(0), 6, 2 },
	{ "PERF_CTR", AMD_CORE_COUNTER(0), 6, 2 },
};

void print_register(uint32_t msr)
{
	for (size_t row = 0; row < ARRAY_SIZE(registers); row++) {
		for (unsigned int i = 0; i < registers[row].count; i++) {
			if (msr != registers[row].first + i * registers[row].stride)
				continue;
			printf("%s", registers[row].name);
			if (registers[row].stride)
				printf("%u", i);
			printf(" (%#x)", msr);
			return;
		}
	}
	printf("MSR %#x", msr);
}

static _Noreturn void give_up(uint32_t msr)
{
	journal_print();
	bail_out("MSR %#x raised #GP: this PMU lacks a register that the case needs", msr);
}

uint64_t read_msr(uint32_t msr)
{
	uint64_t value;

	if (try_rdmsr(msr, &value) != NO_FAULT)
		give_up(msr);
	journal_record("  read  ", msr, value);
	return value;
}

bool write_msr_faults(uint32_t msr, uint64_t value)
{
	journal_record("  write ", msr, value);
	if (try_wrmsr(msr, value) == NO_FAULT)
		return false;
	note("  #GP");
	return true;
}

void write_msr(uint32_t msr, uint64_t value)
{
	if (write_msr_faults(msr, value))
		give_up(msr);
}
