// SPDX-License-Identifier: MIT
/* Counters count exactly what the programs do. */
#include "program.h"
#include "test.h"
#include "workloads.h"

static void check_total(const struct program *program, const struct counter *counter,
			uint64_t rings)
{
	expect_eq(program_measure(program, counter, rings),
		  program_events(program, counter->event.counts, rings), CASE_FORMAT,
		  CASE(program, counter, rings));
}

GUEST_TEST(every_event_counts_every_program_exactly)
{
	for (const struct program *p = next_program(NULL); p; p = next_program(p))
		for_each_exact_counter(p, check_total);
}

GUEST_TEST(every_general_counter_counts_every_event)
{
	for (const struct event *event = model->events; event->counts; event++) {
		for (unsigned int i = 0; i < model->general; i++) {
			struct counter counter = general_counter(i, event);

			if (event->counts != REFERENCE_CYCLES)
				check_total(&mixed_program, &counter, BOTH_RINGS);
		}
	}
}

/* Every run of neighbouring events gets its turn, so all kinds of event meet. */
GUEST_TEST(counters_count_different_events_at_once)
{
	struct counter driver = counter_of(0, INSTRUCTIONS);

	for (const struct event *first = model->events; first->counts; first++) {
		struct counter counters[8];
		unsigned int used = 0;

		for (const struct event *e = first; e->counts && used + 1 < model->general; e++) {
			if (e->counts == REFERENCE_CYCLES)
				continue;
			counters[used] = general_counter(used + 1, e);
			counter_start(&counters[used++], SELECT_USR);
		}
		for (unsigned int i = 0; i < used; i++)
			counter_write(&counters[i], 0);
		check_total(&mixed_program, &driver, BOTH_RINGS);
		for (unsigned int i = 0; i < used; i++)
			expect_eq(counter_read(&counters[i]),
				  program_events(&mixed_program, counters[i].event.counts,
						 SELECT_USR),
				  CASE_FORMAT, CASE(&mixed_program, &counters[i], SELECT_USR));
		pmu_clear();
	}
}

static uint64_t events_of_branching(unsigned int counts, uint64_t rounds)
{
	const struct step steps[] = {
		{ .kind = PLAIN, .cycles = 1, .times = 2 + rounds },
		{ .kind = CALL, .cycles = 1, .times = rounds },
		{ .kind = CALL_INDIRECT, .cycles = 1, .times = rounds + 1 },
		{ .kind = RETURN, .cycles = 1, .times = 2 * rounds + 1 },
		{ .kind = JUMP, .cycles = 1, .times = rounds },
		{ .kind = JUMP_INDIRECT, .cycles = 1, .times = rounds },
		{ .kind = NOT_TAKEN, .cycles = 1, .times = rounds + 1 },
		{ .kind = TAKEN, .cycles = 1, .times = rounds - 1 },
		{ .kind = FAR, .cycles = COST_FAR, .times = 1 },
	};
	const struct program program = { .steps = steps, .last = steps + ARRAY_SIZE(steps) };

	return program_events(&program, counts, BOTH_RINGS);
}

/* An emulator may keep several events in one word, and let one spill into the next. */
GUEST_TEST(millions_of_branches_count_exactly)
{
	const uint64_t rounds = BIT(20) + 1;
	const struct event *event = model->events;

	while (event->counts) {
		const struct event *first = event;

		pmu_clear();
		for (; event->counts && event < first + model->general; event++) {
			struct counter counter = general_counter(event - first, event);

			counter_start(&counter, SELECT_USR);
		}
		run_in_user_mode(branch_every_way, rounds);
		for (const struct event *e = first; e < event; e++)
			if (e->counts != REFERENCE_CYCLES)
				expect_eq(rdpmc(e - first), events_of_branching(e->counts, rounds),
					  "event %#lx", e->code);
	}
}

GUEST_TEST(a_counter_needs_its_enable_bit_and_a_ring)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	expect_eq(program_measure(&mixed_program, &counter, 0), 0, "with no ring");
	program_run(&mixed_program, counter.control_msr, counter.event.code | BOTH_RINGS);
	expect_eq(counter_read(&counter), 0, "without the enable bit");
}

GUEST_TEST(a_counter_resumes_from_its_value)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);
	uint64_t once = program_events(&mixed_program, INSTRUCTIONS, BOTH_RINGS);

	counter_write(&counter, 1000);
	for (uint64_t runs = 1; runs <= 3; runs++) {
		program_run(&mixed_program, counter.control_msr,
			    counter_control(&counter, BOTH_RINGS));
		expect_eq(counter_read(&counter), 1000 + runs * once, "after %lu runs", runs);
	}
}

GUEST_TEST(changing_the_event_keeps_the_count)
{
	struct counter before = counter_of(0, INSTRUCTIONS), after = counter_of(0, CYCLES);
	struct counter driver = counter_of(1, INSTRUCTIONS);

	counter_start(&before, SELECT_USR);
	program_measure(&mixed_program, &driver, 0);
	counter_start(&after, SELECT_USR);
	program_measure(&mixed_program, &driver, 0);
	expect_eq(counter_read(&after),
		  program_events(&mixed_program, INSTRUCTIONS, SELECT_USR) +
			  program_events(&mixed_program, CYCLES, SELECT_USR),
		  "instructions and then cycles");
}

GUEST_TEST(absent_events_count_nothing)
{
	const uint64_t instructions = find_event(INSTRUCTIONS)->code;
	const uint64_t codes[] = {
		is_intel() ? 0x01a2 : 0x0187, /* stalls */
		is_intel() ? 0x40f0 : 0x017f, /* write-backs */
		is_intel() ? 0x01a4 : instructions | BIT(32), /* slots; event 0x1C0 */
		instructions | SELECT_CMASK(2) | SELECT_INVERT | SELECT_EDGE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++) {
		struct counter counter = general_counter(0, &(struct event){ .code = codes[i] });

		expect_eq(program_measure(&mixed_program, &counter, BOTH_RINGS), 0, "event %#lx",
			  codes[i]);
	}
}

static bool host_lacks_events(void)
{
	return events_the_host_lacks->counts;
}

GUEST_TEST_IF(host_lacks_events, events_that_the_host_lacks_count_nothing)
{
	for (const struct event *event = events_the_host_lacks; event->counts; event++) {
		struct counter counter = general_counter(0, event);

		expect_eq(program_measure(&mixed_program, &counter, BOTH_RINGS), 0, "event %#lx",
			  event->code);
	}
}

static bool accepts_any_thread(void)
{
	return model->intel_version >= 3;
}

GUEST_TEST_IF(accepts_any_thread, any_thread_adds_nothing_without_a_sibling)
{
	struct counter counters[] = { counter_of(0, INSTRUCTIONS), fixed_counter(0) };

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		expect_eq(program_measure(&mixed_program, &counters[i],
					  BOTH_RINGS | SELECT_ANY_THREAD),
			  program_events(&mixed_program, INSTRUCTIONS, BOTH_RINGS), "MSR %#x",
			  counters[i].value_msr);
}

GUEST_TEST(a_write_retires_after_it_takes_effect_and_a_read_does_not_see_itself)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);
	uint32_t by_rdmsr, by_rdpmc = 1000, msr = counter.value_msr, high = 0;

	counter_start(&counter, SELECT_OS);
	asm volatile("wrmsr; rdmsr; mov %%eax, %0; xor %%ecx, %%ecx; rdpmc"
		     : "=&r"(by_rdmsr), "+a"(by_rdpmc), "+c"(msr), "+d"(high));
	expect_eq(by_rdmsr, 1001, "RDMSR straight after writing 1000");
	expect_eq(by_rdpmc, 1004, "RDPMC three instructions later");
}
