// SPDX-License-Identifier: MIT
/* An alert after every step of every program: where it arrives, and what the registers say. */
#include "program.h"
#include "test.h"

#define SIER_KNOWN (SIER_PROBLEM_STATE | SIER_HYPERVISOR | SIER_SIAR_VALID | SIER_SDAR_VALID)
#define AS_BRANCH (MMCR0_EBE | MMCR0_PMCC(2))

struct sweep {
	const struct program *program;
	unsigned int pmc, states;
	uint64_t mmcr0;
};

#define CASE_FORMAT "%s: PMC%u in %s, period %lu: "
#define CASE(sweep, period) \
	(sweep)->program->name, (sweep)->pmc, states_name((sweep)->states), (period)

/* The first step from this one on before which the alert can be taken, or NULL. */
static const struct step *delivery(const struct sweep *sweep, const struct step *step)
{
	for (; step <= sweep->program->last; step++) {
		if (sweep->mmcr0 & MMCR0_EBE ? step->state & PROBLEM : !(step->state & MASKED))
			return step;
	}
	return NULL;
}

/* What SIAR and SIER describe: the next step, but a system call's alert stays with its caller. */
static struct step sampled(const struct step *next)
{
	if (next->address == VECTOR_SYSTEM_CALL || next->address == VECTOR_SCV)
		return (struct step){ .address = next[-1].address + 4, .state = next[-1].state };
	return *next;
}

/* The step before `next` takes the counter to 0x80000000. */
static void check_alert(const struct sweep *sweep, const struct step *next)
{
	const struct step *first = sweep->program->steps, *taken = delivery(sweep, next);
	uint64_t period = events_between(first, next, usual_counts[sweep->pmc], sweep->states);
	struct setup setup = {
		.mmcr0 = sweep->mmcr0 | MMCR0_PMAE | condition_enable(sweep->pmc) |
			 freeze_all_but(sweep->states),
		.mmcr1 = usual_mmcr1(),
		.bescr = BESCR_GE | BESCR_PME,
	};
	volatile struct alert *alert = &alerts[0];

	setup.pmc[sweep->pmc] = PMC_NEGATIVE - period;
	program_run(sweep->program, &setup);
	if (!expect_eq(alert_count, taken != NULL, CASE_FORMAT "alerts", CASE(sweep, period)) ||
	    !taken)
		return;

	expect_eq(alert->is_branch, !!(sweep->mmcr0 & MMCR0_EBE), CASE_FORMAT "comes as a branch",
		  CASE(sweep, period));
	expect_eq(alert->return_address, taken->address, CASE_FORMAT "return address",
		  CASE(sweep, period));
	expect_eq(alert->siar, sampled(next).address, CASE_FORMAT "SIAR", CASE(sweep, period));
	expect_eq(alert->sier & SIER_KNOWN,
		  SIER_SIAR_VALID | (sampled(next).state & PROBLEM ? SIER_PROBLEM_STATE : 0),
		  CASE_FORMAT "SIER", CASE(sweep, period));
	if (!(sweep->mmcr0 & MMCR0_FCECE))
		return;
	for_each_pmc(pmc)
		expect_eq(alert->pmc[pmc] - setup.pmc[pmc],
			  events_between(first, next, usual_counts[pmc], sweep->states),
			  CASE_FORMAT "what PMC%u counted", CASE(sweep, period), pmc);
}

static void run_sweep(const struct sweep *sweep)
{
	for (const struct step *step = sweep->program->steps; step < sweep->program->last; step++) {
		if (events_between(step, step + 1, usual_counts[sweep->pmc], sweep->states))
			check_alert(sweep, step + 1);
	}
}

static void sweep_programs(unsigned int pmc, uint64_t mmcr0, uint64_t left_out)
{
	for (const struct program *program = NULL; (program = next_program(program));) {
		if (!(program->needs & (NEEDS_NO_ALERT | left_out)))
			run_sweep(&(struct sweep){ program, pmc, BOTH_STATES, mmcr0 });
	}
}

static void sweep_counters(uint64_t mmcr0)
{
	for_each_pmc(pmc) {
		for (unsigned int states = SUPERVISOR; states <= BOTH_STATES; states++)
			run_sweep(&(struct sweep){ &mixed_program, pmc, states, mmcr0 });
	}
}

GUEST_TEST(the_interrupt_follows_any_instruction_with_no_skid)
{
	sweep_programs(1, MMCR0_FCECE, 0);
}

GUEST_TEST(the_interrupt_follows_any_taken_branch_with_no_skid)
{
	sweep_programs(2, MMCR0_FCECE, 0);
}

GUEST_TEST(the_interrupt_follows_the_instruction_that_uses_the_last_cycle)
{
	sweep_programs(6, MMCR0_FCECE, 0);
}

GUEST_TEST(each_counter_interrupts_with_no_skid_in_each_state)
{
	sweep_counters(MMCR0_FCECE);
	sweep_counters(0);
}

GUEST_TEST(an_event_based_branch_follows_any_instruction_with_no_skid)
{
	sweep_programs(4, MMCR0_FCECE | AS_BRANCH, NEEDS_EBB | NEEDS_PMCC_0);
	sweep_counters(MMCR0_FCECE | AS_BRANCH);
}

#define SAMPLING (MMCR0_FCS | MMCR0_PMAE | MMCR0_FCECE | MMCR0_PMC1CE)

static uint64_t sample_period;

/* As Linux does it. */
static void reload(void)
{
	mtspr(PMC(1), PMC_NEGATIVE - sample_period);
	mtspr(MMCR0, SAMPLING);
}

static void check_samples(const struct program *program)
{
	struct setup setup = { .mmcr0 = SAMPLING, .mmcr1 = usual_mmcr1() };
	uint64_t retired = 0;

	setup.pmc[1] = PMC_NEGATIVE - sample_period;
	program_run(program, &setup);
	expect_eq(alert_count, program_events(program, INSTRUCTIONS, PROBLEM) / sample_period,
		  "%s: samples with a period of %lu", program->name, sample_period);
	for (const struct step *step = program->steps; step < program->last; step++) {
		if (events_between(step, step + 1, INSTRUCTIONS, PROBLEM) &&
		    ++retired % sample_period == 0)
			expect_eq(alerts[retired / sample_period - 1].siar,
				  sampled(step + 1).address, "%s: SIAR after %lu instructions",
				  program->name, retired);
	}
	for (unsigned int pmc = 2; pmc <= PMC_COUNT; pmc++)
		expect_eq(mfspr(PMC(pmc)), program_events(program, usual_counts[pmc], PROBLEM),
			  "%s: PMC%u with a period of %lu", program->name, pmc, sample_period);
}

GUEST_TEST(sampling_loses_and_adds_nothing_in_problem_state)
{
	record_alerts(reload);
	for (sample_period = 1; sample_period <= 7; sample_period += 3) {
		for (const struct program *program = NULL; (program = next_program(program));) {
			if (!(program->needs & NEEDS_NO_ALERT))
				check_samples(program);
		}
	}
}
