/* SPDX-License-Identifier: MIT */
/* Straight code, and branches of each kind. */
#include "program.inc"

.macro loop rounds
	op li %r3, \rounds
	op mtctr %r3
	.rept \rounds - 1
	visit 1f
	visit 2f, TAKEN
	.endr
1:	op addi %r4, %r4, 1
2:	branch NOT_TAKEN, bdnz 1b
.endm

.macro call_and_return
	branch CALL, bl 1f
	out_of_line
1:	op addi %r4, %r4, 1
	branch RETURN, blr
	in_line
.endm

.macro mixture
	loop 3
	costs COST_MULTIPLY, mulld %r4, %r4, %r4
	loads ld %r5, 0(%r9)
	call_and_return
.endm

program "a mixture in both states", SUPERVISOR, symbol=mixed_program
	mixture
	to_problem_state
	mixture
	loop 5
	to_supervisor_state
	mixture
end_program

program "a mixture", SUPERVISOR, symbol=supervisor_program
	mixture
	mixture
end_program

program "code between two changes of MSR[EE]", SUPERVISOR
	mask
	mixture
	op mtmsrd %r12, 1
	.set .Lstate, SUPERVISOR
	op nop
end_program

.irp state, SUPERVISOR, PROBLEM

program "nothing", \state
end_program

program "straight code", \state
	.rept 40
	op addi %r3, %r3, 1
	.endr
end_program

program "code across two pages", \state
	branch JUMP, b 1f
	.balign PAGE_SIZE
	.skip PAGE_SIZE - 12
1:
	.rept 6
	op addi %r3, %r3, 1
	.endr
end_program

program "a counted loop", \state
	loop 12
end_program

program "conditional branches", \state
	op cmpd %r3, %r3
	branch NOT_TAKEN, bne 1f
	branch TAKEN, beq 1f
	not_reached
1:	branch TAKEN, beq 1f /* either way leads to the same place */
1:	branch NOT_TAKEN, bne 1f
1:	op li %r3, 2
	op mtctr %r3
	branch NOT_TAKEN, bdnzf eq, 1f
	branch TAKEN, bdzt eq, 1f
	not_reached
1:	branch NOT_TAKEN, bnel 1f
	branch TAKEN, beql 1f
	not_reached
1:
end_program

program "conditional branches through registers", \state
	op cmpd %r3, %r3
	set %r3, 1f
	op mtlr %r3
	branch NOT_TAKEN, bnelr
	branch TAKEN, beqlr
	not_reached
1:	set %r3, 1f
	op mtctr %r3
	branch NOT_TAKEN, bnectr
	branch TAKEN, beqctrl
	not_reached
1:
end_program

program "jumps", \state
	branch JUMP, b 1f
	not_reached
1:	branch JUMP, ba 1f
	not_reached
1:	branch JUMP, bc 20, 0, 1f
	not_reached
1:	set %r3, 1f
	op mtctr %r3
	branch JUMP_INDIRECT, bctr
	not_reached
1:	set %r3, 1f
	costs COST_SPR, mtspr SPR_TAR, %r3
	branch JUMP_INDIRECT, bctar 20, 0
	not_reached
1:
end_program

program "calls and returns", \state
	call_and_return
	branch CALL, bcl 20, 31, 1f
1:	set %r3, 1f
	op mtctr %r3
	branch CALL_INDIRECT, bctrl
	out_of_line
1:	branch CALL_INDIRECT, blrl
	in_line
	op nop
end_program

program "sc", \state
	to_supervisor_state
	op nop
end_program

.endr

program "scv and rfscv", PROBLEM, needs=NEEDS_POWER9
	far scv 0
	.set .Lstate, SUPERVISOR /* scv leaves MSR[EE] alone */
	visit VECTOR_SCV, FAR, COST_FAR
	.set .Lstate, PROBLEM
	op nop
end_program

program "rfebb", PROBLEM, needs=NEEDS_EBB
	set %r3, 1f
	costs COST_SPR, mtspr EBBRR, %r3
	far rfebb 1
	not_reached
1:	op nop
end_program

program "rfid to supervisor state", SUPERVISOR
	return_to SUPERVISOR, 0
	op nop
end_program

/* No hypercall has the number 0. */
program "a hypercall", SUPERVISOR
	op li %r3, 0
	far sc 1
	op nop
end_program

/* H_CEDE turns MSR[EE] on. */
program "H_CEDE", SUPERVISOR, needs=NEEDS_WAKING, symbol=ceding_program
	mask
	op li %r3, H_CEDE
	far sc 1
	.set .Lstate, SUPERVISOR
	op nop
end_program

program "H_CEDE until the decrementer runs out", SUPERVISOR, VECTOR_DECREMENTER, NEEDS_NO_ALERT
	mask
	try
	op lis %r3, 1
	costs COST_SPR, mtdec %r3
	op li %r3, H_CEDE
	far sc 1
	not_reached
	land VECTOR_DECREMENTER
	op lis %r3, 0x7fff
	costs COST_SPR, mtdec %r3
	unmask
end_program
