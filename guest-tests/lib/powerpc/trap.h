/* SPDX-License-Identifier: MIT */
/* Interrupts and event-based branches. One that nobody expects ends the kernel. */
#ifndef LIB_POWERPC_TRAP_H
#define LIB_POWERPC_TRAP_H

#include "powerpc/cpu.h"

struct trap_frame {
	uint64_t vector, srr0, srr1;
};

/* NULL puts the library's own handler back. */
void set_trap_handler(unsigned int vector, void (*handler)(struct trap_frame *));

/* Sets EBBHR. The handler runs in problem state, and `rfebb 1` follows it. */
void set_event_branch_handler(void (*handler)(void));

/* Puts one instruction at a vector, for a handler whose every instruction is accounted for. */
void set_vector(unsigned int vector, uint32_t instruction);
void restore_vector(unsigned int vector);

/*
 * Nothing masks the decrementer alone, and POWER8's runs out within seconds. This restarts it at
 * its highest value, and returns how often it has run out with no handler set.
 */
unsigned int postpone_decrementer(void);

/* These return the interrupt that the access caused, with vector NO_FAULT if there was none. */
struct trap_frame try_mfspr(unsigned int spr, uint64_t *value);
struct trap_frame try_mtspr(unsigned int spr, uint64_t value);

void traps_init(void);

/* For entry.S. */
void handle_trap(struct trap_frame *frame);
void handle_event_branch(void);

#endif
