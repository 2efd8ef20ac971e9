// SPDX-License-Identifier: MIT
/* Switches the machine off through ACPI, and says so if it runs on. */
#include "x86/cpu.h"

/* Where SeaBIOS puts the register. */
#define PM1_CONTROL 0x604
#define SOFT_OFF 0x2000

int main(void)
{
	printf("switching off\n");
	asm volatile("outw %w0, %w1" : : "a"(SOFT_OFF), "d"(PM1_CONTROL));
	printf("still running\n");
	return 1;
}
