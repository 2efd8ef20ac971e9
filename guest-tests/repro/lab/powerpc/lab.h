/* SPDX-License-Identifier: MIT */
/* What the POWER kernels of `vpmu repro` share. */
#ifndef REPRO_POWERPC_LAB_H
#define REPRO_POWERPC_LAB_H

#include "../report.h"
#include "powerpc/pmu.h"
#include "powerpc/trap.h"

/* A case's main() ends in this. */
int run_quirk_case(void (*observe)(void));

/* These go into the journal. */
uint64_t read_spr(unsigned int spr);
void write_spr(unsigned int spr, uint64_t value);

/* Retires exactly so many instructions in problem state, with interrupts on. At least 5. */
void run_task(uint64_t instructions);

#endif
