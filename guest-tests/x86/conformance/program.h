/* SPDX-License-Identifier: MIT */
/*
 * A program is assembly code with a list of its steps: what runs, in order, at which address, in
 * which ring and at what cost. Every expected count and interrupt address is worked out from that
 * list. program.inc has the macros that write code and list together.
 */
#ifndef CONFORMANCE_PROGRAM_H
#define CONFORMANCE_PROGRAM_H

#include "work.h"
#include "x86/layout.h"

/* Cost model 1, in cycles. Any other instruction takes 1. */
#define COST_MULTIPLY 3
#define COST_DIVIDE 25
#define COST_FLOAT_DIVIDE 15
#define COST_TRANSCENDENTAL 100
#define COST_ATOMIC 20
#define COST_FENCE 20
#define COST_READ_COUNTER 25
#define COST_FAR 50
#define COST_SYSTEM 100
#define COST_PAUSE 150
#define COST_REP 20

#define NEEDS_INTEL 0x1
#define NEEDS_AVX 0x2
#define NEEDS_RDTSCP 0x4
#define NEEDS_OVERFLOW 0x8 /* to wake from HLT */
#define NEEDS_NO_KVM_EMULATION 0x10 /* no physical counter sees what KVM emulates */

#define DATA SCRATCH
#define WATCHED (DATA + 0x800) /* has a data breakpoint in programs that take #DB */
#define HOLE (SCRATCH + 0x20000) /* a page that is absent when a program starts */

#define VECTOR_SOFTWARE 0x80
#define VECTOR_ASTRAY 0x81 /* raised by code that should not be reached */
#define VECTOR_PMI 0x90
#define VECTOR_TIMER 0x91

/* The instructions, of one cycle each, that the PMI's handler runs before it reads a counter. */
#define PMI_LEAD 4

/* Under KVM, the most events between an overflow and its PMI, if the host's has no skid. */
#define KVM_SKID 1

#ifndef __ASSEMBLER__
#include "x86/pmu.h"

struct step {
	uint32_t address;
	uint32_t ring;
	uint32_t kind; /* from work.h; 0 if nothing retires */
	uint32_t cycles;
	uint32_t times; /* more than 1 for the iterations of a REP */
};

struct program {
	const char *name;
	/* Starts by writing `start` to the MSR, and ends by writing 0 to it. */
	void (*code)(uint32_t msr, uint64_t start);
	const struct step *steps;
	const struct step *last; /* the final WRMSR, which is not counted */
	int64_t vector; /* that it handles itself, or NO_FAULT */
	uint64_t needs;
	uintptr_t hole;
};

extern const struct program __start_programs[], __stop_programs[];
extern const struct program mixed_program, halting_program;

/* The next program that runs by itself on this CPU: the first after NULL, NULL after the last. */
const struct program *next_program(const struct program *program);

void programs_init(void);
void program_run(const struct program *program, uint32_t msr, uint64_t start);
/* Runs the program on a counter that starts at 0, and returns the count. */
uint64_t program_measure(const struct program *program, const struct counter *counter,
			 uint64_t flags);

/* What one repetition of the step adds to a counter. `rings` holds SELECT_OS and SELECT_USR. */
uint64_t step_events(const struct step *step, unsigned int counts, uint64_t rings);
uint64_t program_events(const struct program *program, unsigned int counts, uint64_t rings);

/* Calls check() for each event that does not follow a clock, fixed counters too, in each ring. */
void for_each_exact_counter(const struct program *program,
			    void (*check)(const struct program *, const struct counter *,
					  uint64_t rings));

const char *rings_name(uint64_t rings);

/* How a failure names its case. */
#define CASE_FORMAT "%s: MSR %#x, event %#lx, %s"
#define CASE(program, counter, rings) \
	(program)->name, (counter)->value_msr, (counter)->event.code, rings_name(rings)

#endif
#endif
