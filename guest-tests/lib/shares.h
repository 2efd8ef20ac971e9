/* SPDX-License-Identifier: MIT */
/* For programs whose profile is known: a turn of spin() is two instructions, wherever it is. */
#ifndef GUEST_SHARES_H
#define GUEST_SHARES_H

#define QUARTER_TURNS 250007

#define OWN_FRAME __attribute__((noinline))
/* After a call, so that it does not become a jump. */
#define KEEP_FRAME() __asm__ volatile("")

static inline __attribute__((always_inline)) void spin(unsigned long turns)
{
#ifdef __powerpc64__
	__asm__ volatile("1: addic. %0, %0, -1; bne 1b" : "+r"(turns) : : "cc", "xer");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}

void one_quarter(void);

#endif
