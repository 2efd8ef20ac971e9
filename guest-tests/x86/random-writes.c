// SPDX-License-Identifier: MIT
/*
 * A hostile guest: writes random values to every PMU register of both vendors, for ever, with
 * PMIs on. seed=N picks the sequence. It prints a line after each round.
 */
#include "x86/apic.h"
#include "x86/pmu.h"
#include "x86/trap.h"

#define WRITES_PER_ROUND 5000

static const struct {
	uint32_t first, count;
} ranges[] = {
	{ IA32_PMC(0), 9 },
	{ IA32_PERFEVTSEL(0), 9 },
	{ IA32_A_PMC(0), 9 },
	{ IA32_FIXED_CTR(0), 5 },
	{ IA32_FIXED_CTR_CTRL, 6 },
	{ IA32_PERF_CAPABILITIES, 1 },
	{ IA32_MISC_ENABLE, 1 },
	{ IA32_DEBUGCTL, 1 },
	{ 0x3f1, 2 }, /* PEBS */
	{ 0x600, 1 }, /* DS area */
	{ 0x1c8, 2 }, /* LBR filter and top of stack */
	{ AMD_LEGACY_SELECT(0), 8 },
	{ AMD_CORE_SELECT(0), 14 },
	{ AMD_GLOBAL_STATUS, 4 },
};

static volatile uint64_t pmis;

static uint64_t random_event(void)
{
	const struct event *event = model->events;

	while (event[1].counts && random32() % 4)
		event++;
	return event->code;
}

/* Uniform values would nearly always fault or select nothing, so most have a likelier shape. */
static uint64_t random_value(void)
{
	uint64_t bits = random64();

	switch (random32() % 8) {
	case 0:
		return bits;
	case 1:
		return bits >> random32() % 64;
	case 2:
		return BIT(bits % 64);
	case 3:
		return bits & clearable_status_bits();
	case 4:
		return bits & global_counter_bits();
	case 5:
		return -(bits % 2000) & counter_mask();
	default:
		return random_event() | SELECT_ENABLE |
		       (bits & (BOTH_RINGS | SELECT_INT | SELECT_ANY_THREAD));
	}
}

/* Returns whether the write was accepted. */
static bool write_at_random(void)
{
	size_t range = random32() % ARRAY_SIZE(ranges);
	uint32_t msr = ranges[range].first + random32() % ranges[range].count;
	bool accepted = try_wrmsr(msr, random_value()) == NO_FAULT;
	uint64_t ignored;

	try_rdmsr(msr, &ignored);
	return accepted;
}

/* By chance alone, a counter would seldom be ready to interrupt. */
static void arm_at_random(void)
{
	struct counter counter = nth_counter(random32() % counter_count());

	counter_write(&counter, -(int64_t)(random32() % 2000));
	counter_start(&counter, BOTH_RINGS | SELECT_INT);
}

static uint64_t read_at_random(uint64_t bits)
{
	uint64_t ignored;

	return try_rdpmc(bits & (RDPMC_FIXED(0) | 0xf), &ignored);
}

static void count_pmi(struct trap_frame *frame)
{
	(void)frame;
	pmis++;
	apic_write(APIC_LVTPC, APIC_NMI);
}

/* QEMU allocates its cache and branch models once, which must not look like growth later on. */
static void count_branch_misses(void)
{
	struct counter counter =
		general_counter(0, &(struct event){ .code = is_intel() ? 0xc5 : 0xc3 });

	counter_start(&counter, BOTH_RINGS);
	counter_stop(&counter);
}

int main(void)
{
	uint64_t accepted = 0;

	choose_model();
	random_seed(option_number("seed", 1));
	set_trap_handler(VECTOR_NMI, count_pmi);
	set_cr4_bits(CR4_PCE, true);
	pmu_clear();
	count_branch_misses();

	for (uint64_t round = 1;; round++) {
		for (unsigned int i = 0; i < WRITES_PER_ROUND; i++) {
			if (i % 16 == 0)
				arm_at_random();
			accepted += write_at_random();
			run_in_user_mode(read_at_random, random32());
		}
		printf("round %lu: %lu PMIs, %lu writes accepted\n", round, pmis, accepted);
	}
}
