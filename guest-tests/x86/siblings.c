// SPDX-License-Identifier: MIT
/* AnyThread and loads. The command line has threads=2 if the two CPUs are siblings. */
#include "test.h"
#include "x86/apic.h"
#include "x86/pmu.h"
#include "x86/trap.h"

#define ALL_LOADS 0x81d0
#define ROUNDS 3000000
/* The CALL and SYSCALL of run_in_user_mode(), and the workloads' MOV and RET. */
#define OVERHEAD 4

uint64_t load_loop(uint64_t rounds), mixed_loads(uint64_t unused);
extern const char after_load_1[], after_load_2[], repeat[], after_repeat[];

/* clang-format off */
asm(".text\n"
    "load_loop: mov %rdi, %rcx\n"
    "1: mov (%rsp), %rax; loop 1b\n"
    "ret\n"

    "mixed_loads: mov %rax, -8(%rsp); lea -8(%rsp), %rsi\n"
    "add (%rsi), %rax\n"
    "after_load_1: nop; push %rax; pop %rax\n"
    "after_load_2: mov $3, %ecx\n"
    "repeat: rep lodsb\n"
    "after_repeat: ret\n");
/* clang-format on */

static volatile uint64_t pmis, pmi_address, pmi_rcx;
static volatile bool stop_working;

static void record_pmi(struct trap_frame *frame)
{
	pmis++;
	pmi_address = frame->rip;
	pmi_rcx = frame->rcx;
}

static struct counter counter_for(uint64_t code, unsigned int index)
{
	return general_counter(index, &(struct event){ code, PLAIN });
}

static bool adds_sibling(void)
{
	return option_is("threads", "2") && model->intel_version < 5;
}

static void work_once(void)
{
	run_in_user_mode(load_loop, ROUNDS);
}

GUEST_TEST(any_thread_adds_just_what_the_sibling_did_meanwhile)
{
	const struct {
		struct counter counter;
		uint64_t each_round, besides;
	} rows[] = {
		{ counter_of(0, INSTRUCTIONS), 2, OVERHEAD },
		{ counter_of(1, CONDITIONAL), 1, 0 },
		{ counter_for(ALL_LOADS, 2), 1, 1 },
		{ fixed_counter(0), 2, OVERHEAD },
	};
	struct counter own = counter_of(3, INSTRUCTIONS);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		uint64_t here = 1000 * rows[i].each_round + rows[i].besides;
		uint64_t there = ROUNDS * rows[i].each_round + rows[i].besides;

		pmu_clear();
		second_cpu_run(work_once);
		counter_start(&rows[i].counter, SELECT_USR | SELECT_ANY_THREAD);
		counter_start(&own, SELECT_USR);
		second_cpu_begin(work_once);
		run_in_user_mode(load_loop, 1000);
		second_cpu_wait();
		counter_stop(&rows[i].counter);
		second_cpu_run(work_once);
		expect_eq(counter_read(&rows[i].counter), here + (adds_sibling() ? there : 0),
			  "row %lu", i);
		expect_eq(counter_read(&own), 2000 + OVERHEAD, "beside row %lu", i);
	}
}

static void work_until_told(void)
{
	while (!stop_working)
		work_once();
}

GUEST_TEST_IF(adds_sibling, a_siblings_events_overflow_the_counter_of_a_halted_thread)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	pmis = 0;
	counter_write(&counter, -5L * ROUNDS);
	counter_start(&counter, SELECT_USR | SELECT_INT | SELECT_ANY_THREAD);
	second_cpu_begin(work_until_told);
	/* The timer mends the race between the test and the HLT. Only the PMI sets pmis. */
	apic_set_timer(APIC_PERIODIC | VECTOR_WAKE, 1000000000);
	while (!pmis)
		halt_until_interrupt();
	apic_set_timer(APIC_MASKED, 0);
	stop_working = true;
	second_cpu_wait();
	expect_eq(pmis, 1, "PMIs");
	expect_eq((counter_read(&counter) + 5UL * ROUNDS) % (2 * ROUNDS + OVERHEAD), 0,
		  "instructions beyond the sibling's whole runs");
}

GUEST_TEST(loads_count_and_overflow_with_no_skid)
{
	const struct {
		const char *address;
		uint64_t rcx;
	} stops[] = { { after_load_1, 0 },
		      { after_load_2, 0 },
		      { repeat, 2 },
		      { repeat, 1 },
		      { after_repeat, 0 } };
	/* Only Haswell counts a REP's iterations. */
	const size_t loads = model->intel_version == 3 ? ARRAY_SIZE(stops) : 3;
	struct counter counter = counter_for(ALL_LOADS, 0);

	for (size_t i = 0; i < loads; i++) {
		size_t stop = i + 1 < loads ? i : ARRAY_SIZE(stops) - 1;

		pmu_clear();
		pmis = 0;
		counter_write(&counter, -(int64_t)i - 1);
		counter_start(&counter, SELECT_USR | SELECT_INT);
		run_in_user_mode(mixed_loads, 0);
		expect_eq(pmis, 1, "PMIs at load %lu", i + 1);
		expect_eq(pmi_address, (uintptr_t)stops[stop].address, "address after load %lu",
			  i + 1);
		if (stops[stop].address >= repeat)
			expect_eq(pmi_rcx, stops[stop].rcx, "RCX after load %lu", i + 1);
		expect_eq(counter_read(&counter) + i + 1, loads + 1, "loads, with the RET");
	}
}

int main(void)
{
	choose_model();
	set_trap_handler(VECTOR_NMI, record_pmi);
	second_cpu_boot();
	return run_tests(pmu_clear);
}
