// SPDX-License-Identifier: MIT
/* The guest's debug registers and debug exceptions, which the RDPMC trap must leave working. */
#include "test.h"
#include "x86/pmu.h"
#include "x86/trap.h"

#define VALUE 4321
#define MAX_TRAPS 8
#define FLAGS_RF BIT(16)
#define DR6_GENERAL_DETECT BIT(13)
#define DR6_STEP BIT(14)
#define DR6_CAUSES (DR6_GENERAL_DETECT | DR6_STEP | 0xf)
#define DR7_GENERAL_DETECT BIT(13)
#define DR7_ALWAYS_SET BIT(10)
#define BREAK(number) BIT(2 * (number))
#define WATCH(number) (BREAK(number) | UINT64_C(0x9) << (16 + 4 * (number)))

#define set_dr(number, value) \
	asm volatile("mov %0, %%dr" #number : : "r"((uint64_t)(value)) : "memory")
#define get_dr(number)                                                \
	({                                                            \
		uint64_t held;                                        \
		asm volatile("mov %%dr" #number ", %0" : "=r"(held)); \
		held;                                                 \
	})

static volatile uint64_t words[4];
static volatile unsigned int traps;
static volatile struct {
	uint64_t causes, address;
} seen[MAX_TRAPS];

/* Single steps go on for as long as RDI is not 0. */
static void on_debug(struct trap_frame *frame)
{
	if (traps == MAX_TRAPS)
		bail_out("debug exceptions without end, at %#lx", frame->rip);
	seen[traps].causes = get_dr(6) & DR6_CAUSES;
	seen[traps].address = frame->rip;
	set_dr(6, 0);
	frame->rflags |= FLAGS_RF;
	if ((seen[traps++].causes & DR6_STEP) && !--frame->rdi)
		frame->rflags &= ~(uint64_t)FLAGS_TF;
}

static void begin(bool counting)
{
	struct counter stopped = counter_of(0, CYCLES), running = counter_of(1, CYCLES);

	traps = 0;
	set_trap_handler(VECTOR_DB, on_debug);
	set_dr(6, 0);
	counter_write(&stopped, VALUE);
	if (counting)
		counter_start(&running, BOTH_RINGS);
}

static void expect_traps(const uint64_t *causes, unsigned int count)
{
	set_dr(7, 0);
	expect_eq(traps, count, "debug exceptions");
	for (unsigned int i = 0; i < count && i < traps; i++)
		expect_eq(seen[i].causes, causes[i], "DR6 at exception %u", i);
	expect_eq(rdpmc(0), VALUE, "RDPMC afterwards");
}

#define EXPECT_TRAPS(...) \
	expect_traps((uint64_t[]){ __VA_ARGS__ }, ARRAY_SIZE(((uint64_t[]){ __VA_ARGS__ })))

GUEST_TEST(int1_traps_once_and_after_itself)
{
	uint64_t end;

	begin(true);
	asm volatile("lea 1f(%%rip), %0; .byte 0xf1, 0x2e, 0xf1; 1:" : "=r"(end) : : "memory");
	EXPECT_TRAPS(0, 0);
	expect_eq(seen[0].address, end - 2, "the first one's address");
	expect_eq(seen[1].address, end, "the second one's");
}

static void ignore(struct trap_frame *frame)
{
	(void)frame;
}

GUEST_TEST(a_watchpoint_fires_after_an_int1_whose_handler_touches_nothing)
{
	begin(true);
	set_trap_handler(VECTOR_DB, ignore);
	asm volatile(".byte 0xf1" : : : "memory");
	set_trap_handler(VECTOR_DB, on_debug);
	set_dr(0, &words[0]);
	set_dr(7, WATCH(0));
	words[0] = 1;
	EXPECT_TRAPS(BIT(0));
}

static void write_words(uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		words[i] = i;
}

static void watch_words(uint64_t control)
{
	set_dr(0, &words[0]);
	set_dr(1, &words[1]);
	set_dr(2, &words[2]);
	set_dr(3, &words[3]);
	set_dr(7, control);
}

GUEST_TEST(any_three_watchpoints_fire_while_a_counter_counts)
{
	for (unsigned int left_out = 0; left_out < 4; left_out++) {
		uint64_t causes[3], control = 0;

		begin(true);
		for (unsigned int i = 0, n = 0; i < 4; i++) {
			if (i != left_out) {
				control |= WATCH(i);
				causes[n++] = BIT(i);
			}
		}
		watch_words(control);
		expect_eq(rdpmc(0), VALUE, "RDPMC without DR%u", left_out);
		write_words(4);
		expect_traps(causes, 3);
	}
}

GUEST_TEST(four_watchpoints_fire_while_nothing_counts)
{
	begin(false);
	watch_words(WATCH(0) | WATCH(1) | WATCH(2) | WATCH(3));
	write_words(4);
	EXPECT_TRAPS(BIT(0), BIT(1), BIT(2), BIT(3));
}

static bool may_ask_too_much(void)
{
	return option_given("too-much");
}

/* Only the VMM can tell the user of the one that is lost. */
GUEST_TEST_IF(may_ask_too_much, three_of_four_watchpoints_fire_while_a_counter_counts)
{
	begin(true);
	watch_words(WATCH(0) | WATCH(1) | WATCH(2) | WATCH(3));
	expect_eq(rdpmc(0), VALUE, "RDPMC");
	write_words(4);
	EXPECT_TRAPS(BIT(0), BIT(1), BIT(2));
}

GUEST_TEST(a_breakpoint_stops_before_its_instruction_once)
{
	uint64_t address;

	begin(true);
	asm volatile("lea 1f(%%rip), %0; mov %0, %%dr2; mov %1, %%dr7; 1: nop"
		     : "=&r"(address)
		     : "r"(BREAK(2))
		     : "memory");
	EXPECT_TRAPS(BIT(2));
	expect_eq(seen[0].address, address, "its address");
}

GUEST_TEST(a_breakpoint_on_the_gp_handler_sees_faults_but_not_the_rdpmc_trap)
{
	uint64_t value;

	begin(true);
	set_dr(0, trap_stubs[VECTOR_GP]);
	set_dr(7, BREAK(0));
	expect_eq(rdpmc(0), VALUE, "RDPMC");
	expect_eq(traps, 0, "debug exceptions for that");
	expect_eq(try_rdpmc(model->general, &value), VECTOR_GP, "an absent counter");
	EXPECT_TRAPS(BIT(0));
}

static void skip_move(struct trap_frame *frame)
{
	expect_eq(frame->error_code, 0, "the error code");
	words[0]++;
	frame->rip += 3;
}

GUEST_TEST(debug_registers_read_back_and_refuse_high_bits)
{
	register uint64_t high asm("r9") = 0x123456789000;
	uint64_t value;

	asm volatile("mov %1, %%dr3; mov %%dr3, %%r10; mov %%r10, %0"
		     : "=r"(value)
		     : "r"(high)
		     : "r10");
	expect_eq(value, 0x123456789000, "DR3");
	set_dr(7, WATCH(1) & ~BREAK(1));
	expect_eq(get_dr(7), (WATCH(1) & ~BREAK(1)) | DR7_ALWAYS_SET, "DR7");
	expect_eq(get_dr(5), get_dr(7), "DR5");
	set_dr(6, 0x5);
	expect_eq(get_dr(6) & DR6_CAUSES, 0x5, "DR6");

	words[0] = 0;
	set_trap_handler(VECTOR_GP, skip_move);
	asm volatile("mov %0, %%dr7; mov %0, %%dr6" : : "a"(BIT(32)) : "memory");
	set_trap_handler(VECTOR_GP, NULL);
	expect_eq(words[0], 2, "faults");
	expect_eq(get_dr(6) & DR6_CAUSES, 0x5, "DR6 after them");
	set_dr(7, 0);
}

GUEST_TEST(general_detect_stops_a_move_once)
{
	begin(true);
	set_dr(7, DR7_GENERAL_DETECT);
	expect_eq(rdpmc(0), VALUE, "RDPMC");
	expect_eq(get_dr(7), DR7_ALWAYS_SET, "DR7");
	EXPECT_TRAPS(DR6_GENERAL_DETECT);
}

GUEST_TEST(single_steps_go_over_sti_and_a_move_from_dr7)
{
	uint64_t steps = 3, start;

	begin(true);
	asm volatile(
		"lea 1f(%%rip), %1; pushf; orl %2, (%%rsp); popf; 1: sti; cli; mov %%dr7, %%rax"
		: "+D"(steps), "=&r"(start)
		: "i"(FLAGS_TF)
		: "rax", "memory", "cc");
	EXPECT_TRAPS(DR6_STEP, DR6_STEP, DR6_STEP);
	expect_eq(seen[0].address, start + 1, "the first step's address");
	expect_eq(seen[2].address, start + 5, "the last one's");
}
