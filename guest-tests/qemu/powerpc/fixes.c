// SPDX-License-Identifier: MIT
/* Event-based branches and attn, with QEMU's own PMU. */
#include "powerpc/pmu-registers.h"
#include "powerpc/trap.h"
#include "test.h"

#define BESCR_RESERVED 0x80000000UL
#define MMCR1_PMC1_INSTRUCTIONS 0x02000000UL

/* Runs the instruction in the middle of a block, and returns its address. r0 is not zero. */
#define DEFINE_RUNNER(name, instruction)                                                           \
	static uint64_t name(uint64_t unused)                                                      \
	{                                                                                          \
		uint64_t after;                                                                    \
                                                                                                   \
		(void)unused;                                                                      \
		asm volatile("lis %0, 1f@h; ori %0, %0, 1f@l; mtspr %1, %0; li 0, 1; " instruction \
			     "; 1:"                                                                \
			     : "=&b"(after)                                                        \
			     : "i"(EBBRR)                                                          \
			     : "r0", "memory");                                                    \
		return after - 4;                                                                  \
	}

DEFINE_RUNNER(run_rfebb_0, "rfebb 0")
DEFINE_RUNNER(run_rfebb_1, "rfebb 1")
DEFINE_RUNNER(run_attn, ".long 0x200")

static volatile struct trap_frame trap;
static volatile unsigned int branches;

static void skip_instruction(struct trap_frame *frame)
{
	trap = *frame;
	frame->srr0 = mfspr(EBBRR);
}

GUEST_TEST(rfebb_takes_its_operand_from_the_instruction)
{
	run_rfebb_1(0);
	expect_eq(mfspr(BESCR), BESCR_GE, "BESCR after rfebb 1");
	run_rfebb_0(0);
	expect_eq(mfspr(BESCR), 0, "BESCR after rfebb 0");
}

static uint64_t just_return(uint64_t value)
{
	return value;
}

static uint64_t only_rfebb(uint64_t unused)
{
	asm volatile("rfebb 1");
	return unused;
}

GUEST_TEST(rfebb_needs_its_facility_in_problem_state)
{
	/* Problem state cannot set EBBRR now. It leads to a function that just returns. */
	mtspr(EBBRR, (uintptr_t)just_return);
	mtspr(SPR_FSCR, 0);
	run_in_problem_state(only_rfebb, 0);
	expect_eq(trap.vector, VECTOR_FACILITY_UNAVAILABLE, "interrupt");
	expect_eq(mfspr(SPR_FSCR) >> FSCR_CAUSE_SHIFT, FSCR_CAUSE_EBB, "cause");
}

GUEST_TEST(srr0_points_at_an_illegal_attn_or_rfebb)
{
	uint64_t address = run_attn(0);

	expect_eq(trap.srr0, address, "SRR0 for attn");
	mtspr(BESCR, BESCR_RESERVED);
	address = run_rfebb_1(0);
	expect_eq(trap.srr0, address, "SRR0 for rfebb");
}

static void count_branch(void)
{
	branches++;
	mtspr(BESCR, 0);
}

GUEST_TEST(an_overflow_causes_an_event_based_branch)
{
	set_event_branch_handler(count_branch);
	mtspr(BESCR, BESCR_GE | BESCR_PME);
	mtspr(MMCR1, MMCR1_PMC1_INSTRUCTIONS);
	mtspr(PMC(1), PMC_NEGATIVE - 100);
	mtspr(MMCR0, MMCR0_EBE | MMCR0_PMCC(2) | MMCR0_FCECE | MMCR0_PMAE | MMCR0_PMC1CE);
	while (!(mfspr(MMCR0) & MMCR0_PMAO))
		;
	/* The branch waits for problem state. */
	mtspr(MMCR0, MMCR0_FC);
	run_in_problem_state(just_return, 0);
	expect_eq(branches, 1, "branches");
}

static void prepare(void)
{
	trap = (struct trap_frame){ .vector = NO_FAULT };
	mtspr(SPR_FSCR, FSCR_EBB);
	mtspr(BESCR, 0);
}

int main(void)
{
	set_trap_handler(VECTOR_PROGRAM, skip_instruction);
	set_trap_handler(VECTOR_FACILITY_UNAVAILABLE, skip_instruction);
	return run_tests(prepare);
}
