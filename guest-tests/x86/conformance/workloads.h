/* SPDX-License-Identifier: MIT */
/* Long-running functions for run_in_user_mode(). Each takes a count n, of 1 or more. */
#ifndef CONFORMANCE_WORKLOADS_H
#define CONFORMANCE_WORKLOADS_H

#include "program.h"

/* What ring 3 runs around any of them: CALL, the function's RET, and SYSCALL. */
#define WRAPPER_INSTRUCTIONS 3
#define WRAPPER_CYCLES (2 + COST_FAR)

/* MOV, then n times DEC and JNZ. %rcx counts down. */
uint64_t count_down(uint64_t n);
extern const char count_down_dec[], count_down_jnz[];

/* Two MOVs, then a REP STOSB of n bytes. */
uint64_t fill_bytes(uint64_t n);
extern const char fill_bytes_rep[];

/* n times: a near branch of each kind, with a RET for each CALL, and DEC. Two MOVs come first. */
uint64_t branch_every_way(uint64_t n);

/* n times: a LOCK INC across a cache line, another across a page, DEC and JNZ. */
uint64_t add_across_boundaries(uint64_t n);
extern uint32_t sum_across_line, sum_across_page;

#endif
