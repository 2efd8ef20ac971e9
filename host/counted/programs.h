/* SPDX-License-Identifier: MIT */
/*
 * Programs whose counts are known. Each architecture has them in its counted.S.
 *
 * On silicon an interrupt, or an exit from the guest, may add an event. So a round that is slow, or
 * that leaves user mode, also spins for some turns of a loop of two instructions. That keeps such
 * events under a thousandth of the round's.
 */
#ifndef COUNTED_PROGRAMS_H
#define COUNTED_PROGRAMS_H

#define CALL_TURNS 2000
#define SWITCH_TURNS 30000
/* Few, as one event too many for each read is the very fault to find. */
#define READ_TURNS 100

#ifdef __ASSEMBLER__
/* clang-format off */
/* Starts a program, and lays out its struct program. */
.macro program name:req, instructions:req, branches:req, system_calls=0
	.data
	.balign	8
	.globl	\name\()_program
\name\()_program:
	.quad	\name, \instructions, \branches, \system_calls
	.text
	.balign	64
\name:
.endm
/* clang-format on */
#else
#include <stdint.h>

struct program {
	/* NULL if the architecture has no such program. @rounds is at least 1. */
	void (*run)(uint64_t rounds, uint64_t first, uint64_t second);
	/* Of one round, in user mode. The system calls are among the branches. */
	uint64_t instructions, branches, system_calls;
};

extern const struct program loop_program, calls_program, system_calls_program;
/* Reads counter number @first. */
extern const struct program reads_program;
/* Writes a byte to descriptor @first, and reads one from @second. */
extern const struct program switches_program;
#endif

#endif
