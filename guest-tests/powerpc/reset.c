// SPDX-License-Identifier: MIT
/*
 * The PMU as the machine comes up. With reboot=yes the kernel first sets every register, leaves an
 * alert pending and resets the machine, and checks when it boots again.
 */
#include "powerpc/pmu.h"
#include "test.h"

#define SPARE_WORD ((volatile uint32_t *)0x300000) /* it survives a reset */
#define HAS_REBOOTED 0xa5

static const unsigned int zeroed[] = {
	PMC(1), PMC(2), PMC(3), PMC(4), PMC(5), PMC(6), MMCR1, MMCR2, SIAR, SDAR, SIER, BESCR,
};

GUEST_TEST(the_counters_are_frozen_and_no_alert_is_pending)
{
	interrupts_on();
	interrupts_off();
	expect_eq(mfspr(MMCR0), MMCR0_FC, "MMCR0");
	for (size_t i = 0; i < ARRAY_SIZE(zeroed); i++)
		expect_eq(mfspr(zeroed[i]), 0, "SPR %u", zeroed[i]);
}

GUEST_TEST(pmc5_follows_the_run_latch_before_any_write_to_it)
{
	bool running = mfspr(CTRL_READ) & CTRL_RUN;

	asm volatile("mtspr %0, %1; nop; nop; mtspr %0, %2"
		     :
		     : "i"(MMCR0), "r"(MMCR0_FCM1), "r"(MMCR0_FC));
	expect_eq(mfspr(PMC(5)), running ? 3 : 0, "instructions with the run latch at %d", running);
}

static void use_every_register(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(zeroed); i++)
		mtspr(zeroed[i], zeroed[i] == BESCR ? BESCR_GE : PMC_NEGATIVE);
	mtspr(CTRL_WRITE, ~mfspr(CTRL_READ) & CTRL_RUN);
	mtspr(MMCR0, MMCR0_PMAE | MMCR0_PMC1CE | MMCR0_C56RUN);
	mtmsr(mfmsr() | MSR_PMM);
}

int main(void)
{
	if (option_is("reboot", "yes") && *SPARE_WORD != HAS_REBOOTED) {
		*SPARE_WORD = HAS_REBOOTED;
		printf("# resetting the machine\n");
		use_every_register();
		system_reset();
	}
	return run_tests(NULL);
}
