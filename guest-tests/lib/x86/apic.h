/* SPDX-License-Identifier: MIT */
/* The calling CPU's local APIC. */
#ifndef LIB_X86_APIC_H
#define LIB_X86_APIC_H

#include "x86/cpu.h"

#define APIC_EOI 0xb0
#define APIC_SPURIOUS 0xf0
#define APIC_ICR 0x300
#define APIC_ICR_HIGH 0x310
#define APIC_LVT_TIMER 0x320
#define APIC_LVTPC 0x340
#define APIC_LVT0 0x350
#define APIC_TIMER_START 0x380
#define APIC_TIMER_DIVIDE 0x3e0

#define APIC_NMI 0x400
#define APIC_INIT 0x500
#define APIC_STARTUP 0x600
#define APIC_MASKED 0x10000
#define APIC_PERIODIC 0x20000

enum apic_mode {
	XAPIC,
	X2APIC
};

/* Switches the APIC on, in that mode. */
void apic_enable(enum apic_mode mode);

uint32_t apic_read(unsigned int offset);
void apic_write(unsigned int offset, uint32_t value);
void apic_send(unsigned int apic_id, uint32_t command);

/* In QEMU a tick is a nanosecond. 0 ticks stop the timer. */
void apic_set_timer(uint32_t lvt, uint32_t ticks);

#endif
