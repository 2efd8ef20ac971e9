// SPDX-License-Identifier: MIT
/* Runs programs, and works out what they should count. */
#include "program.h"

#define BCTR 0x4e800420
#define MAX_TRIES 3

const unsigned int usual_counts[] = {
	0, INSTRUCTIONS, NEAR_TAKEN | FAR, CYCLES, INSTRUCTIONS, INSTRUCTIONS, CYCLES,
};

uint64_t usual_mmcr1(void)
{
	return mmcr1_for(1, PM_INST_CMPL) | mmcr1_for(2, PM_BR_TAKEN_CMPL) | mmcr1_for(3, PM_CYC) |
	       mmcr1_for(4, PM_INST_CMPL);
}

const struct program *next_program(const struct program *program)
{
	uint64_t lacks = NEEDS_WAKING | (generation < 9 ? NEEDS_POWER9 : 0) |
			 (generation < 10 ? NEEDS_POWER10 : 0);

	for (program = program ? program + 1 : __start_programs; program < __stop_programs;
	     program++) {
		if (!(program->needs & lacks))
			return program;
	}
	return NULL;
}

static uint64_t run_once(const struct program *program, const struct setup *setup)
{
	uint64_t msr = mfmsr(), mmcr0;

	pmu_clear();
	alert_count = 0;
	mtspr(MMCR1, setup->mmcr1);
	mtspr(MMCR2, setup->mmcr2);
	mtspr(BESCR, setup->bescr);
	mtspr(CTRL_WRITE, setup->waiting ? 0 : CTRL_RUN);
	for_each_pmc(pmc)
		mtspr(PMC(pmc), setup->pmc[pmc]);

	mtmsr(msr | MSR_EE | MSR_IR | MSR_DR | MSR_FP | MSR_VSX | (setup->marked ? MSR_PMM : 0));
	mmcr0 = program->code(setup->mmcr0);
	mtmsr(msr);
	return mmcr0;
}

/* Its own vector, and that of sc, lead to the address that it keeps in CTR. */
static uint64_t run_with_vectors(const struct program *program, const struct setup *setup)
{
	bool takes_fault = program->vector != NO_FAULT;
	uint64_t mmcr0;

	set_vector(VECTOR_SYSTEM_CALL, BCTR);
	if (takes_fault)
		set_vector(program->vector, BCTR);
	mmcr0 = run_once(program, setup);
	if (takes_fault)
		restore_vector(program->vector);
	restore_vector(VECTOR_SYSTEM_CALL);
	return mmcr0;
}

/* If the host stalls for seconds, the decrementer's handler adds to the counts. */
uint64_t program_run(const struct program *program, const struct setup *setup)
{
	for (int try = 0; try < MAX_TRIES; try++) {
		unsigned int ticks = postpone_decrementer();
		uint64_t mmcr0 = run_with_vectors(program, setup);

		if (postpone_decrementer() == ticks)
			return mmcr0;
	}
	bail_out("%s runs until the decrementer interrupts it", program->name);
}

uint64_t events_between(const struct step *first, const struct step *end, unsigned int counts,
			unsigned int states)
{
	uint64_t events = 0;

	for (const struct step *step = first; step < end; step++) {
		if (step->state & states)
			events += counts == CYCLES ? step->cycles : (step->kind & counts) != 0;
	}
	return events;
}

uint64_t program_events(const struct program *program, unsigned int counts, unsigned int states)
{
	return events_between(program->steps, program->last, counts, states);
}

uint64_t freeze_all_but(unsigned int states)
{
	return (states & SUPERVISOR ? 0 : MMCR0_FCS) | (states & PROBLEM ? 0 : MMCR0_FCP);
}

const char *states_name(unsigned int states)
{
	static const char *const names[] = { "no state", "supervisor state", "problem state",
					     "both states" };

	return names[states];
}
