// SPDX-License-Identifier: MIT
/* What DR6 says to a handler that, unlike Linux's, leaves the watchpoints on. */
#include "test.h"
#include "x86/pmu.h"
#include "x86/trap.h"

#define WRITE_8 UINT64_C(0x9)
#define ANY_8 UINT64_C(0xb)
#define PORT_1 UINT64_C(0x2)
#define WATCH(number, kind) ((kind) << (16 + 4 * (number)) | 1 << 2 * (number))
#define DR6_STEP BIT(14)
#define DR6_CAUSES (DR6_STEP | 0xf)
#define CR4_DE BIT(3)
#define POST_PORT 0x80
#define MAX_TRAPS 4

#define set_dr(number, value) \
	asm volatile("mov %0, %%dr" #number : : "r"((uint64_t)(value)) : "memory")

static volatile uint64_t words[2], causes[MAX_TRAPS];
static volatile unsigned int traps, others;

static void on_debug(struct trap_frame *frame)
{
	uint64_t status;

	asm volatile("mov %%dr6, %0" : "=r"(status));
	set_dr(6, 0);
	causes[traps++ % MAX_TRAPS] = status & DR6_CAUSES;
	frame->rflags &= ~(uint64_t)FLAGS_TF;
}

static void start(uintptr_t first, uintptr_t second, uint64_t control)
{
	traps = others = 0;
	set_trap_handler(VECTOR_DB, on_debug);
	set_dr(6, 0);
	set_dr(0, first);
	set_dr(1, second);
	set_dr(7, control);
}

static void stop(void)
{
	set_dr(7, 0);
	set_trap_handler(VECTOR_DB, NULL);
}

static void watch_words(uint64_t kind)
{
	start((uintptr_t)&words[0], (uintptr_t)&words[1], WATCH(0, kind) | WATCH(1, kind));
}

static void move_word(const volatile void *from, volatile void *to)
{
	asm volatile("movsq" : "+S"(from), "+D"(to) : : "memory");
}

/* KVM emulates port accesses, and looks for no breakpoint as it does. */
static bool is_emulated(void)
{
	return !under_kvm() && !option_given("source");
}

GUEST_TEST(a_trap_reports_only_its_own_instructions_watchpoints)
{
	watch_words(ANY_8);
	move_word(&words[0], &words[1]);
	words[0] = 1;
	asm volatile("lea -128(%%rsp), %%rsp; pushf; orl %0, (%%rsp); popf; lea 128(%%rsp), %%rsp"
		     :
		     : "i"(FLAGS_TF)
		     : "memory", "cc");
	stop();
	expect_eq(traps, 3, "traps");
	expect_eq(causes[0], 3, "DR6 after both words");
	expect_eq(causes[1], 1, "DR6 after the first word");
	expect_eq(causes[2], DR6_STEP, "DR6 after a step");
}

static void on_page_fault(struct trap_frame *frame)
{
	(void)frame;
	others++;
	expect_eq(traps, 0, "traps before the instruction has completed");
	set_page_present(SCRATCH, true);
}

GUEST_TEST(an_instruction_that_faults_hits_its_watchpoint_once)
{
	set_trap_handler(VECTOR_PF, on_page_fault);
	set_page_present(SCRATCH, false);
	watch_words(ANY_8);
	move_word(&words[1], (void *)SCRATCH);
	stop();
	set_trap_handler(VECTOR_PF, NULL);
	expect_eq(others, 1, "page faults");
	expect_eq(traps, 1, "traps");
	expect_eq(causes[0], 2, "DR6");
}

GUEST_TEST_IF(is_emulated, a_port_and_a_watchpoint_share_one_trap)
{
	const volatile void *from = &words[0];

	set_cr4_bits(CR4_DE, true);
	start((uintptr_t)from, POST_PORT, WATCH(0, ANY_8) | WATCH(1, PORT_1));
	asm volatile("outsb" : "+S"(from) : "d"(POST_PORT) : "memory");
	stop();
	set_cr4_bits(CR4_DE, false);
	expect_eq(traps, 1, "traps");
	expect_eq(causes[0], 3, "DR6");
}

static void on_breakpoint(struct trap_frame *frame)
{
	(void)frame;
	others++;
}

GUEST_TEST(an_exceptions_frame_hits_watchpoints)
{
	const uintptr_t top = SCRATCH + STACK_SIZE;

	set_trap_handler(VECTOR_BP, on_breakpoint);
	start(top - 8, top - 16, WATCH(0, WRITE_8) | WATCH(1, WRITE_8));
	asm volatile("mov %%rsp, %%rbx; mov %0, %%rsp; int3; mov %%rbx, %%rsp"
		     :
		     : "r"(top)
		     : "rbx", "memory");
	stop();
	set_trap_handler(VECTOR_BP, NULL);
	expect_eq(others, 1, "breakpoints");
	expect_eq(traps, 1, "traps");
	expect_eq(causes[0], 3, "DR6");
}
