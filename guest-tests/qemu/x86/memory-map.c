// SPDX-License-Identifier: MIT
/* One CPU changes the machine's memory map while the other reads a device. */
#include "../../x86/races/races.h"
#include "x86/apic.h"

#define APIC_VERSION 0x30
#define PCI_ADDRESS 0xcf8
#define PCI_DATA 0xcfc
/* The host bridge's register that says whether 0xd0000 to 0xd7fff is RAM, in two halves. */
#define SELECT_PAM3 0x8000005c
#define ONE_HALF_IS_RAM 0x03

static _Atomic bool finished;

static void keep_remapping(void)
{
	asm volatile("outl %0, %w1" : : "a"(SELECT_PAM3), "d"(PCI_ADDRESS));
	for (uint8_t value = 0; !finished; value ^= ONE_HALF_IS_RAM)
		outb(PCI_DATA, value);
}

GUEST_TEST(a_device_answers_while_the_memory_map_changes)
{
	uint32_t version = apic_read(APIC_VERSION);
	uint64_t wrong = 0;

	second_cpu_begin(keep_remapping);
	while (!time_is_up())
		wrong += apic_read(APIC_VERSION) != version;
	finished = true;
	second_cpu_wait();
	expect_eq(wrong, 0, "reads that reached another device");
}
