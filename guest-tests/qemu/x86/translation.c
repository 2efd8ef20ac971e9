// SPDX-License-Identifier: MIT
/* Code that strains a translator. */
#include "test.h"
#include "x86/trap.h"

#define RFLAGS_RESUME BIT(16)
#define VECTOR_TEST 0x81
#define PAST_A_BREAK 0x20000

/* With a second CPU each has a value to spill, and QEMU must start again with a shorter block. */
GUEST_TEST(registers_outlast_a_block_that_is_too_long)
{
	uint64_t counter = 0, expected = 0, next = 0, addend = 3;

	asm volatile(".balign 4096; .rept 135; lock cmpxchg %%ecx, (%%rdi); .endr; jmp 1f; 1:"
		     "lea 7(%%rcx, %%rsi), %%rcx; lea 1(%%rcx), %%rsi; jmp 2f; 2:"
		     : "+a"(expected), "+c"(next), "+S"(addend), "+m"(counter)
		     : "D"(&counter));
	expect_eq(next, 10, "RCX");
	expect_eq(addend, 11, "RSI");
}

static volatile uint64_t flags_in_frame;

static void note_flags(struct trap_frame *frame)
{
	flags_in_frame = frame->rflags;
}

/* QEMU breaks off a long REP with RF set, and looks up jumps to the end of a page. */
GUEST_TEST(a_long_rep_at_the_end_of_a_page_leaves_rf_clear)
{
	static uint8_t buffer[PAST_A_BREAK];

	set_trap_handler(VECTOR_TEST, note_flags);
	for (int round = 0; round < 3; round++) {
		uint64_t count = sizeof(buffer);
		uint8_t *to = buffer;

		asm volatile("jmp 1f; .balign 4096; .skip 4088; 1: rep stosb; int %2"
			     : "+D"(to), "+c"(count)
			     : "i"(VECTOR_TEST), "a"(0)
			     : "memory");
		expect_eq(flags_in_frame & RFLAGS_RESUME, 0, "RF");
	}
	set_trap_handler(VECTOR_TEST, NULL);
}
