// SPDX-License-Identifier: MIT
/* Which traps and faults an instruction raises, and what their frames hold. */
#include "test.h"
#include "x86/apic.h"
#include "x86/trap.h"

#define FLAGS_RF BIT(16)
#define VECTOR_TEST 0x40
#define PAGE_WRITABLE BIT(1)
#define DR7_WATCH_8_WRITTEN_BYTES 0x90001
#define DR7_GENERAL_DETECT BIT(13)
#define WORDS 64
/* FXSAVE leaves the last 48 of its 512 bytes to software. */
#define UNSAVED_WORD 60

static _Alignas(16) uint64_t words[WORDS];
static volatile struct trap_frame first;
static volatile unsigned int traps;

static void note_trap(struct trap_frame *frame)
{
	if (!traps++)
		first = *frame;
	if (frame->vector == VECTOR_TEST)
		apic_write(APIC_EOI, 0);
}

static void catch_traps(unsigned int vector, void (*handler)(struct trap_frame *))
{
	traps = 0;
	set_trap_handler(vector, handler);
}

static void check_frame_of(unsigned int vector, uint32_t command)
{
	catch_traps(vector, note_trap);
	apic_send(0, command);
	while (!traps)
		enable_interrupts();
	disable_interrupts();
	expect_eq(first.rflags & FLAGS_RF, 0, "RF in the frame of vector %u", vector);
}

GUEST_TEST(an_interrupts_frame_has_rf_clear)
{
	check_frame_of(VECTOR_TEST, VECTOR_TEST);
	check_frame_of(VECTOR_NMI, APIC_NMI);
}

static void step_until_rsi(struct trap_frame *frame)
{
	traps++;
	if (frame->rip == frame->rsi)
		frame->rflags &= ~(uint64_t)FLAGS_TF;
}

GUEST_TEST(a_rep_takes_one_step_for_each_iteration)
{
	for (unsigned int iterations = 1; iterations <= 3; iterations++) {
		uint64_t count = iterations, *to = words;

		catch_traps(VECTOR_DB, step_until_rsi);
		asm volatile("lea 1f(%%rip), %%rsi; pushf; orl %2, (%%rsp); popf; rep stosb; 1:"
			     : "+c"(count), "+D"(to)
			     : "i"(FLAGS_TF)
			     : "rsi", "memory", "cc");
		expect_eq(traps, iterations, "steps");
	}
}

static void note_dr7(struct trap_frame *frame)
{
	/* With general detect still on, this would raise another exception. */
	if (!traps++)
		asm volatile("mov %%dr7, %0" : "=r"(words[0]));
	frame->rflags &= ~(uint64_t)FLAGS_TF;
}

GUEST_TEST(any_debug_exception_clears_general_detect)
{
	catch_traps(VECTOR_DB, note_dr7);
	asm volatile("mov %0, %%dr7; .byte 0xf1" : : "r"(DR7_GENERAL_DETECT) : "memory");
	expect_eq(traps, 1, "traps for INT1");
	catch_traps(VECTOR_DB, note_dr7);
	asm volatile("mov %0, %%dr7; pushf; orl %1, (%%rsp); popf; nop"
		     :
		     : "r"(DR7_GENERAL_DETECT), "i"(FLAGS_TF)
		     : "memory", "cc");
	expect_eq(traps, 1, "traps for a step");
	expect_eq(words[0] & DR7_GENERAL_DETECT, 0, "the bit in the handler");
}

/* NULL ends the watch. */
static void watch(const uint64_t *word)
{
	asm volatile("mov %0, %%dr0; mov %1, %%dr7"
		     :
		     : "r"(word), "r"(word ? DR7_WATCH_8_WRITTEN_BYTES : 0UL)
		     : "memory");
}

GUEST_TEST(a_rep_traps_after_the_iteration_that_hits_a_watchpoint)
{
	uint64_t count = WORDS, *to = words;

	catch_traps(VECTOR_DB, note_trap);
	watch(&words[1]);
	asm volatile("rep stosq" : "+c"(count), "+D"(to) : : "memory");
	watch(NULL);
	expect_eq(traps, 1, "traps");
	expect_eq(first.rcx, WORDS - 2, "iterations left");
}

static unsigned int traps_of_fxsave(const uint64_t *watched)
{
	catch_traps(VECTOR_DB, note_trap);
	watch(watched);
	asm volatile("fxsave %0" : "=m"(words));
	watch(NULL);
	return traps;
}

GUEST_TEST(fxsave_hits_only_the_bytes_that_it_writes)
{
	expect_eq(traps_of_fxsave(&words[UNSAVED_WORD]), 0, "traps for bytes that it leaves alone");
	expect_eq(traps_of_fxsave(&words[0]), 1, "traps for the control word");
}

static void set_scratch_writable(bool writable)
{
	uint64_t *entry = &page_table[SCRATCH / PAGE_SIZE];

	*entry = writable ? *entry | PAGE_WRITABLE : *entry & ~PAGE_WRITABLE;
	set_page_present(SCRATCH, true);
}

static void allow_writes(struct trap_frame *frame)
{
	note_trap(frame);
	set_scratch_writable(true);
}

static uint64_t load_environment(uint64_t address)
{
	asm volatile("fldenv (%0)" : : "r"(address) : "memory");
	return 0;
}

GUEST_TEST(fldenv_reads_a_page_that_is_not_writable)
{
	catch_traps(VECTOR_PF, allow_writes);
	asm volatile("fninit; fnstenv (%0)" : : "r"((uintptr_t)SCRATCH) : "memory");
	set_scratch_writable(false);
	run_in_user_mode(load_environment, SCRATCH);
	set_scratch_writable(true);
	expect_eq(traps, 0, "page faults");
}
