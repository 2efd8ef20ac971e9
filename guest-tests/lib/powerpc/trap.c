// SPDX-License-Identifier: MIT
/* The interrupt vectors, and what happens at each unless a kernel says otherwise. */
#include "powerpc/pmu-registers.h"
#include "powerpc/trap.h"

#define FIRST_VECTOR 0x100
#define BRANCH_ABSOLUTE 0x48000002
#define MODE_INTERRUPT_ENDIANNESS 4
#define LITTLE_ENDIAN_FLAG 1

extern const char trap_stubs[VECTOR_COUNT][TRAP_STUB_SIZE], event_branch_entry[];
extern const uint32_t spr_readers[SPR_COUNT][2], spr_writers[SPR_COUNT][2];

static void (*handlers[VECTOR_COUNT])(struct trap_frame *);
static void (*event_branch_handler)(void);
static volatile unsigned int ticks;
static volatile bool trying;
static volatile struct trap_frame fault;

uint64_t mfspr(unsigned int spr)
{
	return ((uint64_t(*)(void))spr_readers[spr])();
}

void mtspr(unsigned int spr, uint64_t value)
{
	((void (*)(uint64_t))spr_writers[spr])(value);
}

static void start_trying(void)
{
	fault = (struct trap_frame){ .vector = NO_FAULT };
	trying = true;
}

struct trap_frame try_mfspr(unsigned int spr, uint64_t *value)
{
	start_trying();
	*value = mfspr(spr);
	trying = false;
	return fault;
}

struct trap_frame try_mtspr(unsigned int spr, uint64_t value)
{
	start_trying();
	mtspr(spr, value);
	trying = false;
	return fault;
}

unsigned int postpone_decrementer(void)
{
	mtspr(SPR_DEC, INT32_MAX);
	return ticks;
}

void handle_trap(struct trap_frame *frame)
{
	uint64_t vector = frame->vector;

	if (handlers[vector / VECTOR_SPACING]) {
		handlers[vector / VECTOR_SPACING](frame);
	} else if (vector == VECTOR_DECREMENTER) {
		ticks = postpone_decrementer() + 1;
	} else if (vector == VECTOR_SYSTEM_CALL) {
		frame->srr1 &= ~MSR_USER;
	} else if (trying && (vector == VECTOR_PROGRAM || vector == VECTOR_FACILITY_UNAVAILABLE)) {
		fault = *frame;
		frame->srr0 += 4;
	} else {
		bail_out("interrupt %#lx at %#lx, with SRR1 %#lx", vector, frame->srr0,
			 frame->srr1);
	}
}

void set_trap_handler(unsigned int vector, void (*handler)(struct trap_frame *))
{
	handlers[vector / VECTOR_SPACING] = handler;
}

void handle_event_branch(void)
{
	event_branch_handler();
}

void set_event_branch_handler(void (*handler)(void))
{
	event_branch_handler = handler;
	mtspr(EBBHR, (uintptr_t)event_branch_entry);
}

void set_vector(unsigned int vector, uint32_t instruction)
{
	asm volatile("stwx %0, 0, %1; dcbst 0, %1; sync; icbi 0, %1; isync"
		     :
		     : "r"(instruction), "r"((uint64_t)vector)
		     : "memory");
}

void restore_vector(unsigned int vector)
{
	set_vector(vector, BRANCH_ABSOLUTE | (uintptr_t)trap_stubs[vector / VECTOR_SPACING]);
}

void traps_init(void)
{
	for (unsigned int vector = FIRST_VECTOR; vector < VECTOR_COUNT * VECTOR_SPACING;
	     vector += VECTOR_SPACING)
		restore_vector(vector);
	if (hypercall(H_SET_MODE, LITTLE_ENDIAN_FLAG, MODE_INTERRUPT_ENDIANNESS, 0, 0))
		bail_out("the hypervisor refuses little-endian interrupts");
	postpone_decrementer();
}
