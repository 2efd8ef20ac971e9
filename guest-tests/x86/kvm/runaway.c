// SPDX-License-Identifier: MIT
/* Jumps to where there is no memory, from which KVM cannot fetch an instruction. */
#include "x86/layout.h"

/* The large page that maps the APIC covers this too. */
#define NO_MEMORY (APIC_BASE + 0x100000ul)

int main(void)
{
	asm volatile("jmp *%0" : : "r"(NO_MEMORY));
	return 0;
}
