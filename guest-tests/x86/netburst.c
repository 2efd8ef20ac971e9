// SPDX-License-Identifier: MIT
/*
 * The Pentium 4's PMU, on the two threads of one core. With pause=1 on the command line, it pauses
 * the machine in the middle of each test, to be migrated.
 */
#include "../migration/sled.h"
#include "test.h"
#include "x86/apic.h"
#include "x86/trap.h"

#define COUNTERS 18
#define COUNTER(n) (0x300 + (n))
#define CCCR(n) (0x360 + (n))
#define FIRM_ESCR0 0x3a4
#define CRU_ESCR(side) (0x3b8 + (side))

#define INSTRUCTIONS (0x02 << 25 | BIT(9))
#define X87_UOPS (0x04 << 25 | BIT(24))
#define USER_OF(thread) BIT(2 - 2 * (thread))

#define ENABLE BIT(12)
#define FROM_FIRM (1 << 13 | 3 << 16)
#define FROM_CRU (4 << 13 | 3 << 16)
#define EVERY_CYCLE (BIT(18) | BIT(19) | 15 << 20)
#define FORCE_OVF BIT(25)
#define PMI_TO(thread) BIT(26 + (thread))
#define CASCADE BIT(30)
#define OVF BIT(31)

#define APIC_ID 0x20
/* A run of the loop: the CALL and SYSCALL of run_in_user_mode(), and its own MOV and RET. */
#define RUN(rounds) ((rounds) + 4UL)
#define ROUNDS 300000

uint64_t spin(uint64_t rounds);

asm(".text; spin: mov %rdi, %rcx; 1: loop 1b; ret");

static volatile struct {
	uint64_t count, rcx;
} pmis[2];

/* What the handler reloads, if it is not 0. Thread 0 has counter 12, and thread 1 has 14. */
static volatile uint64_t periods[2];

static unsigned int this_thread(void)
{
	return apic_read(APIC_ID) >> 24;
}

static void unmask(void)
{
	apic_write(APIC_LVTPC, APIC_NMI);
}

static void handle_pmi(struct trap_frame *frame)
{
	unsigned int thread = this_thread(), counter = 12 + 2 * thread;

	pmis[thread].rcx = frame->rcx;
	pmis[thread].count++;
	if (!periods[thread])
		return;
	wrmsr(COUNTER(counter), -periods[thread]);
	wrmsr(CCCR(counter), rdmsr(CCCR(counter)) & ~OVF);
	unmask();
}

static void prepare(void)
{
	for (unsigned int i = 0; i < COUNTERS; i++) {
		wrmsr(CCCR(i), 0);
		wrmsr(COUNTER(i), 0);
	}
	unmask();
	second_cpu_run(unmask);
	periods[0] = periods[1] = pmis[0].count = pmis[1].count = 0;
}

static void maybe_migrate(void)
{
	if (!option_given("pause"))
		return;
	announce_pause();
	pause_machine();
}

static void work(void)
{
	run_in_user_mode(spin, ROUNDS);
}

static void work_on_both(void)
{
	second_cpu_begin(work);
	work();
	second_cpu_wait();
}

static void sample_own_side(void)
{
	unsigned int thread = this_thread(), counter = 12 + 2 * thread;

	wrmsr(CRU_ESCR(thread), INSTRUCTIONS | USER_OF(thread));
	wrmsr(COUNTER(counter), -periods[thread]);
	wrmsr(CCCR(counter), ENABLE | FROM_CRU | PMI_TO(thread));
}

GUEST_TEST(each_thread_samples_its_own_events_with_no_skid)
{
	periods[0] = 1009;
	periods[1] = 2003;
	sample_own_side();
	second_cpu_run(sample_own_side);
	work_on_both();
	maybe_migrate();
	work_on_both();
	for (unsigned int thread = 0; thread < 2; thread++) {
		uint64_t period = periods[thread], rest = 2 * RUN(ROUNDS) % period;

		expect_eq(pmis[thread].count, 2 * RUN(ROUNDS) / period, "PMIs of %u", thread);
		/* Beside the rounds that were left, the RET and the SYSCALL followed the last. */
		expect_eq(pmis[thread].rcx, rest - 2, "rounds left at the last PMI of %u", thread);
		expect_eq(rdpmc(12 + 2 * thread), (rest - period) & LOW_BITS(40), "count of %u",
			  thread);
	}
}

static void start_counting_both(void)
{
	wrmsr(CRU_ESCR(0), INSTRUCTIONS | USER_OF(0) | USER_OF(1));
	wrmsr(CCCR(12), ENABLE | FROM_CRU);
}

GUEST_TEST(either_thread_programs_and_reads_a_counter_of_both)
{
	wrmsr(COUNTER(12), BIT(35));
	second_cpu_run(start_counting_both);
	work_on_both();
	maybe_migrate();
	second_cpu_run(work);
	expect_eq(rdmsr(COUNTER(12)), BIT(35) + 3 * RUN(ROUNDS), "instructions of both");
	expect_eq(rdpmc(BIT(31) | 12), 3 * RUN(ROUNDS), "their low half");
}

GUEST_TEST(reading_a_running_siblings_count_loses_nothing)
{
	uint64_t last = 0, now, backward = 0;

	wrmsr(CRU_ESCR(1), INSTRUCTIONS | USER_OF(1));
	wrmsr(CCCR(14), ENABLE | FROM_CRU);
	second_cpu_begin(work);
	for (int i = 0; i < 200; i++, last = now) {
		now = rdmsr(COUNTER(14));
		backward += now < last;
		wrmsr(CCCR(15), i % 2 ? ENABLE | FROM_CRU : 0);
	}
	second_cpu_wait();
	maybe_migrate();
	expect_eq(backward, 0, "steps backward");
	expect_eq(rdmsr(COUNTER(14)), RUN(ROUNDS), "the sibling's instructions");
}

static void wait_for_pmi(unsigned int thread)
{
	while (!pmis[thread].count)
		cpu_relax();
}

GUEST_TEST(an_overflow_interrupts_the_sibling_and_starts_its_cascaded_counter)
{
	wrmsr(CRU_ESCR(0), INSTRUCTIONS | USER_OF(0));
	wrmsr(CRU_ESCR(1), INSTRUCTIONS | USER_OF(0) | USER_OF(1));
	wrmsr(COUNTER(12), -RUN(ROUNDS) - 1000);
	wrmsr(CCCR(12), ENABLE | FROM_CRU | PMI_TO(1));
	wrmsr(CCCR(14), CASCADE | FROM_CRU);
	work_on_both();
	maybe_migrate();
	expect_eq(rdmsr(COUNTER(14)), 0, "the cascaded counter, before the overflow");
	work();
	wait_for_pmi(1);
	second_cpu_run(work);
	expect_eq(rdmsr(COUNTER(14)), 2 * RUN(ROUNDS) - 1000, "the cascaded counter");
	expect_eq(pmis[0].count, 0, "PMIs of the thread that overflowed");
	expect_eq(pmis[1].count, 1, "PMIs of its sibling");
}

/* Each thread may be one instruction into its share when the other's reaches the wrap. */
GUEST_TEST(two_running_threads_overflow_one_counter_together)
{
	start_counting_both();
	wrmsr(CRU_ESCR(1), INSTRUCTIONS | USER_OF(0) | USER_OF(1));
	wrmsr(COUNTER(12), -RUN(ROUNDS) - 1000);
	wrmsr(CCCR(14), CASCADE | FROM_CRU);
	maybe_migrate();
	work_on_both();
	expect_eq(rdmsr(COUNTER(12)), RUN(ROUNDS) - 1000, "the sum");
	expect_between(rdmsr(COUNTER(14)), RUN(ROUNDS) - 1001, RUN(ROUNDS) - 1000,
		       "instructions after the overflow");
}

GUEST_TEST(an_event_of_the_core_counts_for_both_threads_whichever_is_named)
{
	uint64_t own;

	wrmsr(FIRM_ESCR0, X87_UOPS | USER_OF(0));
	wrmsr(CCCR(8), ENABLE | FROM_FIRM | EVERY_CYCLE);
	wrmsr(CRU_ESCR(0), INSTRUCTIONS | USER_OF(0));
	wrmsr(CCCR(12), ENABLE | FROM_CRU | EVERY_CYCLE);
	work_on_both();
	maybe_migrate();
	own = rdmsr(COUNTER(12));
	expect_between(own, RUN(ROUNDS), UINT32_MAX, "thread 0's cycles");
	expect_eq(rdmsr(COUNTER(8)), 2 * own, "the core's cycles");
}

GUEST_TEST(the_pmi_stays_asserted_until_the_flag_is_cleared)
{
	wrmsr(CRU_ESCR(0), INSTRUCTIONS | USER_OF(0));
	wrmsr(CCCR(12), ENABLE | FROM_CRU | FORCE_OVF | PMI_TO(0));
	run_in_user_mode(spin, 10);
	expect_eq(pmis[0].count, 1, "PMIs while LVTPC stays masked");
	maybe_migrate();
	unmask();
	expect_eq(rdmsr(COUNTER(12)), RUN(10), "the count, with an overflow forced at each");
	expect_eq(pmis[0].count, 2, "PMIs after unmasking");
	wrmsr(CCCR(12), PMI_TO(0));
	unmask();
	expect_eq(apic_read(APIC_LVTPC), APIC_NMI, "LVTPC once the flag is clear");
}

static void meddle(void)
{
	for (int i = 0; i < 300; i++) {
		uint32_t bits = random32(), counter = 12 + random32() % 4;

		if (bits % 4 == 0)
			wrmsr(CRU_ESCR(counter % 2), INSTRUCTIONS | (bits >> 8 & 0xf));
		else if (bits % 4 == 1)
			wrmsr(CCCR(counter),
			      FROM_CRU | (bits & (ENABLE | PMI_TO(0) | PMI_TO(1) | CASCADE)));
		else if (bits % 4 == 2)
			wrmsr(COUNTER(counter), -(uint64_t)(bits >> 22));
		else if (rdmsr(CCCR(counter)) & OVF)
			unmask();
		rdpmc(counter);
		run_in_user_mode(spin, 1 + bits % 199);
	}
}

/* Its trace must replay, whichever way the threads' steps interleave. */
GUEST_TEST(counting_is_still_exact_after_both_threads_meddle_at_random)
{
	second_cpu_begin(meddle);
	meddle();
	second_cpu_wait();
	maybe_migrate();
	prepare();
	start_counting_both();
	work_on_both();
	expect_eq(rdmsr(COUNTER(12)), 2 * RUN(ROUNDS), "instructions of both");
}

int main(void)
{
	apic_enable(XAPIC);
	set_trap_handler(VECTOR_NMI, handle_pmi);
	second_cpu_boot();
	return run_tests(prepare);
}
