/* SPDX-License-Identifier: MIT */
/* What each model should count, and how to ask it to. */
#ifndef LIB_POWERPC_PMU_H
#define LIB_POWERPC_PMU_H

#include "powerpc/cpu.h"
#include "powerpc/pmu-registers.h"
#include "work.h"

/* Codes are those of Linux's raw events. These two suit any of PMC1 to PMC4, on any model. */
#define PM_CYC 0x1e
#define PM_INST_CMPL 0x02
#define PM_RUN_CYC 0x200f4
#define PM_RUN_INST_CMPL 0x400fa
#define PM_BR_TAKEN_CMPL 0x200fa
/* The PMC that an event needs, or 0. */
#define EVENT_PMC(code) ((code) >> 16)

#define for_each_pmc(pmc) for (unsigned int(pmc) = 1; (pmc) <= PMC_COUNT; (pmc)++)

struct event {
	uint32_t code;
	unsigned int counts; /* from work.h; 0 ends a list */
	unsigned int first_generation, last_generation;
};

/* 8, 9 or 10, once choose_model() has read pmu=NAME from the command line. */
extern unsigned int generation;
void choose_model(void);
bool is_power10(void);

/* The model's next event: the first after NULL, NULL after the last. */
const struct event *next_event(const struct event *event);

/* The bits of MMCR1 that select the event on that counter. */
uint64_t mmcr1_for(unsigned int pmc, uint32_t code);
/* The bit of MMCR0 that makes a condition of that counter's being negative. */
uint64_t condition_enable(unsigned int pmc);

/* Freezes the counters, zeroes everything else, and sets the run latch. */
void pmu_clear(void);

#endif
