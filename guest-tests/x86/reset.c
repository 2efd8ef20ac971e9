// SPDX-License-Identifier: MIT
/*
 * The PMU's reset values, on both CPUs. With reboot=yes the kernel first sets every register and
 * resets the machine, and checks when it boots again.
 */
#include "test.h"
#include "x86/apic.h"
#include "x86/pmu.h"

#define CMOS_INDEX 0x70
#define CMOS_DATA 0x71
#define CMOS_SPARE_BYTE 0x7e /* it survives a reset */
#define HAS_REBOOTED 0xa5

static void check_reset_values(void)
{
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);

		expect_eq(rdmsr(counter.control_msr), 0, "MSR %#x", counter.control_msr);
		expect_eq(rdmsr(counter.value_msr), 0, "MSR %#x", counter.value_msr);
	}
	if (has_global_control()) {
		expect_eq(rdmsr(global_control_msr()), LOW_BITS(model->general), "global control");
		expect_eq(rdmsr(global_status_msr()), 0, "global status");
	}
	if (is_intel())
		expect_eq(rdmsr(IA32_DEBUGCTL), 0, "DEBUGCTL");
	if (has_intel_v4())
		expect_eq(rdmsr(IA32_GLOBAL_INUSE), 0, "INUSE");
	expect_eq(apic_read(APIC_LVTPC), APIC_MASKED, "LVTPC");
}

GUEST_TEST(the_first_cpu_has_reset_values)
{
	check_reset_values();
}

GUEST_TEST(the_second_cpu_has_reset_values)
{
	second_cpu_run(check_reset_values);
}

GUEST_TEST(a_counter_works_with_the_reset_value_of_the_global_control)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);
	uint32_t low = counter_control(&counter, SELECT_OS);

	asm volatile("wrmsr; nop; xor %%eax, %%eax; wrmsr"
		     : "+a"(low)
		     : "c"(counter.control_msr), "d"(0));
	expect_eq(counter_read(&counter), 3, "instructions");
}

/* Leaves every counter running, and past an overflow. */
static void use_every_register(void)
{
	pmu_clear();
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);

		counter_write(&counter, -1);
		counter_start(&counter, BOTH_RINGS);
	}
	if (has_global_control())
		wrmsr(global_control_msr(), global_counter_bits() & ~BIT(0));
	if (is_intel())
		wrmsr(IA32_DEBUGCTL, DEBUGCTL_FREEZE_COUNTERS);
}

int main(void)
{
	choose_model();
	second_cpu_boot();

	outb(CMOS_INDEX, CMOS_SPARE_BYTE);
	if (option_is("reboot", "yes") && inb(CMOS_DATA) != HAS_REBOOTED) {
		outb(CMOS_DATA, HAS_REBOOTED);
		second_cpu_run(use_every_register);
		use_every_register();
		printf("# resetting the machine\n");
		system_reset();
	}
	return run_tests(NULL);
}
