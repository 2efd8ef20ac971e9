/* SPDX-License-Identifier: MIT */
/* Each class of the cost model, and what is or is not a load. */
#include "program.inc"

.irp state, SUPERVISOR, PROBLEM

program "arithmetic", \state
	op li %r4, 7
	costs COST_MULTIPLY, mulli %r3, %r4, 3
	costs COST_MULTIPLY, mullwo. %r3, %r4, %r4
	costs COST_MULTIPLY, mulhdu %r3, %r4, %r4
	costs COST_DIVIDE, divd %r3, %r3, %r4
	costs COST_DIVIDE, divweu %r3, %r3, %r4
	op popcntd %r3, %r4
	op fadd 0, 1, 2
	costs COST_FLOAT_DIVIDE, fdiv 0, 1, 2
	costs COST_FLOAT_DIVIDE, xssqrtdp 0, 1
end_program

program "loads and stores", \state
	op li %r4, 8
	loads lbz %r3, 1(%r9)
	loads lwa %r3, 4(%r9)
	loads ldx %r3, %r9, %r4
	loads ldbrx %r3, 0, %r9
	loads lfd 0, 0(%r9)
	loads lxvd2x 0, 0, %r9
	op std %r3, 0(%r9)
	op stxvd2x 0, 0, %r9
	op dcbt 0, %r9
	op dcbz 0, %r9
end_program

/* The second store has no reservation. It fails, and retires all the same. */
program "atomics and barriers", \state
	loads ldarx %r3, 0, %r9
	costs COST_ATOMIC, stdcx. %r3, 0, %r9
	costs COST_ATOMIC, stdcx. %r3, 0, %r9
	costs COST_ATOMIC, sync
	op isync
	op nop
end_program

program "special registers", \state
	op mfxer %r3
	op mfcr %r3
	costs COST_SPR, mftb %r3
	op nop
	costs COST_SPR, mfspr %r3, USER_ALIAS(PMC(1))
	costs COST_SPR, mfspr %r3, USER_ALIAS(MMCR0)
	op nop
end_program

program "POWER9's additions", \state, needs=NEEDS_POWER9
	op li %r4, 7
	costs COST_DIVIDE, modud %r3, %r3, %r4
	costs COST_MULTIPLY, maddld %r3, %r4, %r4, %r4
	loads lxv 0, 16(%r9)
	op stxv 0, 16(%r9)
	step (PLAIN|LOAD), COST_ATOMIC, ldat %r4, %r9, 0
end_program

/* Aligned, so that the assembler adds no padding. */
program "prefixed instructions", \state, needs=NEEDS_POWER10
	branch JUMP, b 1f
	.balign 64
1:	op paddi %r3, %r3, 0x12345678
	loads pld %r3, 8(%r9)
	op pstd %r3, 8(%r9)
	loads plwz %r3, 8(%r9)
	op nop
end_program

program "code that changes itself", \state
	set %r3, 1f
	loads lwz %r4, 0(%r3)
	op xori %r4, %r4, 1
	op stw %r4, 0(%r3)
	op dcbst 0, %r3
	costs COST_ATOMIC, sync
	op icbi 0, %r3
	op isync
1:	op li %r5, 0
end_program

.endr
