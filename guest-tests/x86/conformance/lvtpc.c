// SPDX-License-Identifier: MIT
/* How the local APIC delivers a PMI. */
#include "pmi.h"
#include "test.h"
#include "x86/apic.h"

static void overflow(void)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	overflow_once(&counter, BOTH_RINGS | SELECT_INT);
}

static void check_delivery(uint32_t lvt, unsigned int vector, bool masks)
{
	apic_write(APIC_LVTPC, lvt);
	overflow();
	expect_eq(pmi.count, 1, "LVTPC %#x: PMIs", lvt);
	expect_eq(pmi.vector, vector, "LVTPC %#x: vector", lvt);
	expect_eq(apic_read(APIC_LVTPC), masks ? lvt | APIC_MASKED : lvt,
		  "LVTPC, which only Intel masks on delivery");
	overflow();
	expect_eq(pmi.count, !masks, "LVTPC %#x: PMIs of a second overflow", lvt);

	apic_write(APIC_LVTPC, lvt | APIC_MASKED);
	overflow();
	apic_write(APIC_LVTPC, lvt);
	enable_interrupts();
	expect_eq(pmi.count, 0, "LVTPC %#x: PMIs of an overflow while masked", lvt);
	overflow();
	expect_eq(pmi.count, 1, "LVTPC %#x: PMIs once unmasked", lvt);
}

static void check_deliveries(enum apic_mode mode)
{
	/* KVM offers no safe way to write one register of an xAPIC. */
	bool masks = is_intel() && (!under_kvm() || mode == X2APIC);

	apic_enable(mode);
	enable_interrupts();
	check_delivery(APIC_NMI, VECTOR_NMI, masks);
	check_delivery(VECTOR_PMI, VECTOR_PMI, masks);
	disable_interrupts();
	apic_enable(XAPIC);
}

GUEST_TEST(lvtpc_delivers_and_masks_in_xapic_mode)
{
	check_deliveries(XAPIC);
}

static bool has_x2apic(void)
{
	return cpuid(1).ecx & BIT(21);
}

GUEST_TEST_IF(has_x2apic, lvtpc_delivers_and_masks_in_x2apic_mode)
{
	check_deliveries(X2APIC);
}

GUEST_TEST(a_fixed_vector_waits_for_the_interrupt_flag)
{
	apic_write(APIC_LVTPC, VECTOR_PMI);
	overflow();
	expect_eq(pmi.count, 0, "PMIs with interrupts off");
	enable_interrupts();
	disable_interrupts();
	expect_eq(pmi.count, 1, "PMIs once they are on");
}

GUEST_TEST(every_counter_can_raise_a_pmi)
{
	for (unsigned int n = 0; n < counter_count(); n++) {
		struct counter counter = nth_counter(n);

		if (counter.event.counts == REFERENCE_CYCLES)
			continue;
		apic_write(APIC_LVTPC, APIC_NMI);
		overflow_once(&counter, BOTH_RINGS | SELECT_INT);
		expect_eq(pmi.count, 1, "PMIs of MSR %#x", counter.value_msr);
	}
}
