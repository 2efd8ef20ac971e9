/* SPDX-License-Identifier: MIT */
/* A PMI handler that records what it finds. */
#ifndef CONFORMANCE_PMI_H
#define CONFORMANCE_PMI_H

#include "program.h"

/* All but the count describe the latest PMI. */
struct pmi_record {
	uint64_t count;
	uint64_t vector, address, ring, rcx;
	uint64_t value; /* of the watched counter, PMI_LEAD instructions into the handler */
	uint64_t tsc;
};

extern volatile struct pmi_record pmi;

/*
 * Forgets earlier PMIs, and loads the counter so that it overflows at its period-th event. Each
 * PMI, by NMI or by VECTOR_PMI, is recorded and stops the counter. LVTPC is left alone.
 */
void pmi_expect(const struct counter *counter, uint64_t period);

/* The same, but each PMI reloads the counter and unmasks LVTPC. For counting in user mode. */
void pmi_expect_every(const struct counter *counter, uint64_t period);

/* Runs the mixed program with the counter set to overflow early in it. */
void overflow_once(const struct counter *counter, uint64_t flags);

#endif
