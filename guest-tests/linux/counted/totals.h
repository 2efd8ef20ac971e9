/* SPDX-License-Identifier: MIT */
/*
 * For static assembly programs whose user-mode counts are worked out by hand. Each stretch of code
 * is followed by a `retires` line. The assembler adds those up in the symbols total_instructions,
 * total_branches and total_cycles, where the tests find them.
 *
 * No path through such a program may depend on scheduling, unless it ends in `fail`.
 */
/* clang-format off */
#define __ASSEMBLY__ /* Linux's headers then give only constants */
#include <asm/unistd.h>

/* Cost model 1. Other instructions take one cycle. */
#define MULTIPLY_CYCLES 3
#define DIVIDE_CYCLES 25
#define LOCK_CYCLES 20
#define FENCE_CYCLES 20
#define FAR_CYCLES 50
#define REP_CYCLES 20 /* and one for each iteration */

total_instructions = 0
total_branches = 0
total_cycles = 0

.macro retires instructions:req, branches:req, cycles:req, times=1
	total_instructions = total_instructions + (\times) * (\instructions)
	total_branches = total_branches + (\times) * (\branches)
	total_cycles = total_cycles + (\times) * (\cycles)
.endm
