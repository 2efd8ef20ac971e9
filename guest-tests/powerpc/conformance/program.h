/* SPDX-License-Identifier: MIT */
/*
 * A program is assembly code with a list of its steps: what runs, in order, at which address, in
 * which state and at what cost. Every expected count and interrupt address is worked out from that
 * list. program.inc has the macros that write code and list together.
 */
#ifndef CONFORMANCE_PROGRAM_H
#define CONFORMANCE_PROGRAM_H

#include "powerpc/layout.h"
#include "powerpc/pmu-registers.h"
#include "work.h"

/* Cost model 1, in cycles. Any other instruction takes 1. */
#define COST_MULTIPLY 3
#define COST_FLOAT_DIVIDE 15
#define COST_ATOMIC 20
#define COST_DIVIDE 25
#define COST_SPR 25
#define COST_FAR 50

/* The state in which a step starts. */
#define SUPERVISOR 0x1
#define PROBLEM 0x2
#define BOTH_STATES (SUPERVISOR | PROBLEM)
#define MASKED 0x4 /* MSR[EE] is off */

#define NEEDS_POWER9 0x1
#define NEEDS_POWER10 0x2
#define NEEDS_NO_ALERT 0x4 /* it would compete with another interrupt */
#define NEEDS_EBB 0x8 /* the facility is not free for an alert */
#define NEEDS_PMCC_0 0x10
#define NEEDS_WAKING 0x20

#ifndef __ASSEMBLER__
#include "alerts.h"

struct step {
	uint32_t address;
	uint32_t state;
	uint32_t kind; /* from work.h; 0 if nothing retires */
	uint32_t cycles;
};

struct program {
	const char *name;
	/* Starts by writing MMCR0, and ends by reading it, to return it, and writing FC. */
	uint64_t (*code)(uint64_t mmcr0);
	const struct step *steps;
	const struct step *last; /* the final mtspr, which is not counted */
	uint64_t vector; /* that it handles itself, or NO_FAULT */
	uint64_t needs;
};

/* What a program starts with. */
struct setup {
	uint64_t mmcr0, mmcr1, mmcr2, bescr;
	uint32_t pmc[1 + PMC_COUNT];
	bool marked, waiting; /* MSR[PMM] is on; the run latch is off */
};

extern const struct program __start_programs[], __stop_programs[];
extern const struct program mixed_program, supervisor_program, ceding_program;

/* The next program that runs by itself on this CPU: the first after NULL, NULL after the last. */
const struct program *next_program(const struct program *program);

/* Forgets earlier alerts. Returns MMCR0 as it was just before the program froze the counters. */
uint64_t program_run(const struct program *program, const struct setup *setup);

/* What the steps from `first` up to, but not including, `end` add to a counter. */
uint64_t events_between(const struct step *first, const struct step *end, unsigned int counts,
			unsigned int states);
uint64_t program_events(const struct program *program, unsigned int counts, unsigned int states);

/* The bits of MMCR0 that leave only those states counted. */
uint64_t freeze_all_but(unsigned int states);
const char *states_name(unsigned int states);

/* A choice of events that keeps every counter busy, and what each PMC counts with it. */
uint64_t usual_mmcr1(void);
extern const unsigned int usual_counts[1 + PMC_COUNT];

#endif
#endif
