/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_NETBURST_H
#define VPMU_MODELS_X86_NETBURST_H

#include "models/x86/common.h"

#define NETBURST_COUNTERS 18
#define MSR_NETBURST_COUNTER0 0x300
#define MSR_NETBURST_CCCR0 0x360

/* Each kind of ESCR has an even one at this address, and but for SSU an odd one at the next. */
enum netburst_escr {
	ESCR_NONE,
	ESCR_BSU = 0x3a0,
	ESCR_FSB = 0x3a2,
	ESCR_FIRM = 0x3a4,
	ESCR_FLAME = 0x3a6,
	ESCR_DAC = 0x3a8,
	ESCR_MOB = 0x3aa,
	ESCR_PMH = 0x3ac,
	ESCR_SAAT = 0x3ae,
	ESCR_U2L = 0x3b0,
	ESCR_BPU = 0x3b2,
	ESCR_IS = 0x3b4,
	ESCR_ITLB = 0x3b6,
	ESCR_CRU01 = 0x3b8,
	ESCR_IQ = 0x3ba,
	ESCR_RAT = 0x3bc,
	ESCR_SSU = 0x3be,
	ESCR_MS = 0x3c0,
	ESCR_TBPU = 0x3c2,
	ESCR_TC = 0x3c4,
	ESCR_IX = 0x3c8,
	ESCR_ALF = 0x3ca,
	ESCR_CRU23 = 0x3cc,
	ESCR_CRU45 = 0x3e0,
};

#define ESCR_SELECTS 8
#define ESCR_EVENT_SHIFT 25
#define ESCR_MASK_SHIFT 9
#define ESCR_MASK (UINT64_C(0xffff) << ESCR_MASK_SHIFT)
#define ESCR_OS(thread) (BIT(3) >> 2 * (thread))
#define ESCR_USR(thread) (BIT(2) >> 2 * (thread))

#define CCCR_ENABLE BIT(12)
#define CCCR_SELECT_SHIFT 13
#define CCCR_ANY_ACTIVE (UINT64_C(3) << 16)
#define CCCR_PMI(thread) BIT(26 + (thread))
#define CCCR_OVF BIT(31)
/* Compare, complement and a threshold of 15: true in every cycle, whatever the event. */
#define CCCR_EVERY_CYCLE UINT64_C(0xfc0000)

enum netburst_control {
	NETBURST_CCCR0,
	NETBURST_FIRST_WRITES = NETBURST_COUNTERS, /* a quirk's: a bit for each counter */
	NETBURST_ESCR0, /* from here on, by their addresses */
};

/*
 * A code is as Linux's driver takes it: the ESCR above the CCCR, with an index into
 * netburst_events in place of the event select.
 */
#define NETBURST_CODE(index, mask) \
	((uint64_t)(index) << (32 + ESCR_EVENT_SHIFT) | (uint64_t)(mask) << (32 + ESCR_MASK_SHIFT))
#define NETBURST_EVENTS 46

struct netburst_event {
	enum netburst_escr escr;
	uint8_t select;
	bool of_core; /* it cannot be attributed to a thread */
};

extern const struct netburst_event netburst_events[NETBURST_EVENTS];
extern const struct family netburst_family;

/* The address of the ESCR that a counter's CCCR selects with this number, or 0. */
uint32_t netburst_escr_of(unsigned int counter, unsigned int select);

#endif
