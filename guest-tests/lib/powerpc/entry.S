/* SPDX-License-Identifier: MIT */
/* The ways into and out of supervisor state, and the instructions that C cannot make. */
#include "powerpc/asm.inc"

/* From the stack pointer up: the ABI's header, a struct trap_frame, registers, the red zone. */
#define FRAME 32
#define SRR0 (FRAME + 8)
#define SRR1 (FRAME + 16)
#define GPR(n) (FRAME + 24 + 8 * (n))
#define SPECIAL GPR(13)
#define FRAME_SIZE 512

/* With r0 saved already. r2 may be half set, by the first instruction of a function. */
.macro save_volatile
	.irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	std \n, GPR(\n)(%r1)
	.endr
	load_address %r2, .TOC.
	mflr %r3
	mfctr %r4
	mfxer %r5
	mfcr %r6
	.irp n, 3, 4, 5, 6
	std \n, SPECIAL + 8 * (\n - 3)(%r1)
	.endr
.endm

.macro restore_volatile
	.irp n, 3, 4, 5, 6
	ld \n, SPECIAL + 8 * (\n - 3)(%r1)
	.endr
	mtlr %r3
	mtctr %r4
	mtxer %r5
	mtcr %r6
	.irp n, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	ld \n, GPR(\n)(%r1)
	.endr
	addi %r1, %r1, FRAME_SIZE
.endm

	.text
/* Memory is mapped one to one, so the interrupted stack serves in real mode too. */
global trap_stubs
	.set .Lvector, 0
	.rept VECTOR_COUNT
	stdu %r1, -FRAME_SIZE(%r1)
	std %r0, GPR(0)(%r1)
	li %r0, .Lvector
	b trap_entry
	.set .Lvector, .Lvector + VECTOR_SPACING
	.endr

trap_entry:
	save_volatile
	mfsrr0 %r4
	mfsrr1 %r5
	std %r0, FRAME(%r1)
	std %r4, SRR0(%r1)
	std %r5, SRR1(%r1)
	addi %r3, %r1, FRAME
	bl handle_trap
	nop
	ld %r4, SRR0(%r1)
	ld %r5, SRR1(%r1)
	mtsrr0 %r4
	mtsrr1 %r5
	restore_volatile
	rfid

global event_branch_entry
	stdu %r1, -FRAME_SIZE(%r1)
	std %r0, GPR(0)(%r1)
	save_volatile
	bl handle_event_branch
	nop
	restore_volatile
	rfebb 1

/* The handler of the sc returns to supervisor state, with interrupts off. */
global run_in_problem_state
	mflr %r0
	std %r0, 16(%r1)
	stdu %r1, -48(%r1)
	mfmsr %r5
	std %r5, 32(%r1)
	li %r0, 0
	mtmsrd %r0, 1
	mr %r12, %r3
	mtctr %r3
	mr %r3, %r4
	ori %r5, %r5, MSR_USER
	mtsrr1 %r5
	load_address %r5, 1f
	mtsrr0 %r5
	rfid
1:	bctrl
	sc
	ld %r5, 32(%r1)
	mtmsrd %r5
	addi %r1, %r1, 48
	ld %r0, 16(%r1)
	mtlr %r0
	blr

global hypercall
	sc 1
	blr

/* An SPR's number is part of the instruction, so each has a function of two instructions. */
.macro for_each_spr instruction:vararg
	.set .Lspr, 0
	.rept SPR_COUNT
	\instruction
	blr
	.set .Lspr, .Lspr + 1
	.endr
.endm

global spr_readers
	for_each_spr mfspr %r3, .Lspr
global spr_writers
	for_each_spr mtspr .Lspr, %r3
