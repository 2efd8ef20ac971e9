// SPDX-License-Identifier: MIT
/* The 0xF00 interrupt as a level, waking from H_CEDE, and counting through interrupts. */
#include "program.h"
#include "test.h"

#define TICKS 100
#define TICK_PERIOD 20000

static void open_a_window(void)
{
	interrupts_on();
	interrupts_off();
}

static void clear_pmao_the_third_time(void)
{
	if (alert_count == 3)
		mtspr(MMCR0, MMCR0_FC);
}

GUEST_TEST(the_interrupt_is_pending_while_pmao_is_set)
{
	record_alerts(clear_pmao_the_third_time);
	mtspr(MMCR0, MMCR0_FC | MMCR0_PMAO);
	expect_eq(alert_count, 0, "interrupts with MSR[EE] off");
	open_a_window();
	expect_eq(alert_count, 3, "interrupts, if the third clears PMAO");
}

GUEST_TEST(clearing_pmao_withdraws_the_interrupt)
{
	mtspr(PMC(1), PMC_NEGATIVE);
	mtspr(MMCR0, MMCR0_PMAE | MMCR0_PMC1CE);
	expect_eq(mfspr(MMCR0), MMCR0_PMAO | MMCR0_PMC1CE, "MMCR0");
	mtspr(MMCR0, MMCR0_FC);
	open_a_window();
	expect_eq(alert_count, 0, "interrupts");
}

GUEST_TEST(writing_pmao_interrupts_before_the_next_instruction)
{
	program_run(&supervisor_program, &(struct setup){ .mmcr0 = MMCR0_FC | MMCR0_PMAO });
	if (expect_eq(alert_count, 1, "interrupts"))
		expect_eq(alerts[0].return_address, supervisor_program.steps[1].address, "SRR0");
}

/* From the mtmsrd that masks, up to the sc itself. */
GUEST_TEST(an_alert_wakes_the_cpu_from_h_cede)
{
	const struct step *steps = ceding_program.steps, *after = steps;
	struct setup setup = { .mmcr0 = MMCR0_PMAE | MMCR0_FCECE | MMCR0_PMCJCE };

	while (after++->kind != FAR)
		continue;
	for (const struct step *next = after; next[-1].state & MASKED || next->state & MASKED;
	     next--) {
		setup.pmc[5] = PMC_NEGATIVE - (next - steps);
		program_run(&ceding_program, &setup);
		if (!expect_eq(alert_count, 1, "interrupts after %ld instructions", next - steps))
			continue;
		expect_eq(alerts[0].return_address, after->address, "SRR0");
		expect_eq(alerts[0].siar, next->address, "SIAR");
		expect_eq(alerts[0].pmc[5], PMC_NEGATIVE, "PMC5");
	}
}

static volatile uint32_t ticks_left;

static void tick(struct trap_frame *frame)
{
	(void)frame;
	if (ticks_left)
		ticks_left--;
	mtspr(SPR_DEC, ticks_left ? TICK_PERIOD : INT32_MAX);
}

/* Returns its rounds, of four instructions each. Around them come two, and the return. */
uint64_t spin_until_zero(uint64_t address);
asm(".text; spin_until_zero: mr 4, 3; li 3, 0; 1: addi 3, 3, 1; lwz 5, 0(4); cmpwi 5, 0; bne 1b; blr");

GUEST_TEST(decrementer_interrupts_add_nothing_in_problem_state)
{
	uint64_t rounds;

	ticks_left = TICKS;
	set_trap_handler(VECTOR_DECREMENTER, tick);
	mtspr(MMCR1, usual_mmcr1());
	mtspr(MMCR0, MMCR0_FCS);
	mtspr(SPR_DEC, TICK_PERIOD);
	rounds = run_in_problem_state(spin_until_zero, (uintptr_t)&ticks_left);
	set_trap_handler(VECTOR_DECREMENTER, NULL);

	/* With the bctrl and the sc of run_in_problem_state(). */
	expect_eq(mfspr(PMC(1)), (uint32_t)(4 * rounds + 5), "instructions");
	expect_eq(mfspr(PMC(2)), (uint32_t)(rounds - 1 + 3), "taken branches");
	expect_eq(mfspr(PMC(3)), (uint32_t)(4 * rounds + 4 + COST_FAR), "cycles");
}
