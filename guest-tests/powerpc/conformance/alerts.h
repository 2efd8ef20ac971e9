/* SPDX-License-Identifier: MIT */
/* Handlers for the 0xF00 interrupt and the event-based branch that write down what they find. */
#ifndef CONFORMANCE_ALERTS_H
#define CONFORMANCE_ALERTS_H

#include "powerpc/pmu.h"
#include "powerpc/trap.h"

#define MAX_ALERTS 256

/* Through the user aliases, if it came as an event-based branch. */
struct alert {
	bool is_branch;
	uint64_t return_address;
	uint64_t srr1, bescr; /* of an interrupt; of a branch */
	uint64_t mmcr0, siar, sier;
	uint32_t pmc[1 + PMC_COUNT];
};

extern volatile struct alert alerts[MAX_ALERTS];
extern volatile unsigned int alert_count;

/*
 * Sets both handlers. After its notes each calls respond(), or if that is NULL, clears PMAO and
 * PMEO and leaves the rest.
 */
void record_alerts(void (*respond)(void));

#endif
