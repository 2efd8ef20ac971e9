/* SPDX-License-Identifier: MIT */
/* What the x86 kernels of `vpmu repro` share. */
#ifndef REPRO_X86_LAB_H
#define REPRO_X86_LAB_H

#include "../report.h"
#include "x86/apic.h"
#include "x86/pmu.h"
#include "x86/trap.h"

/* A case's main() ends in one of these. The words "wrong" and "right" choose a driver's code. */
int run_driver_case(void (*wrong)(void), void (*right)(void));
int run_quirk_case(void (*observe)(void));

/* These go into the journal. */
uint64_t read_msr(uint32_t msr);
void write_msr(uint32_t msr, uint64_t value);
/* Returns whether the write raised #GP. */
bool write_msr_faults(uint32_t msr, uint64_t value);

/* Sets `model` from what the CPU says of itself, so that a kernel needs no command line. */
void probe_pmu(void);

/* The value of a counter that wraps after so many events. */
uint64_t events_to_go(uint64_t events);
/* Loads a stopped counter, and has it interrupt after so many events in ring 3. */
void start_sampling(const struct counter *counter, uint64_t period);
/* Clears the counter's status bit, where there is one, and unmasks LVTPC. */
void acknowledge(const struct counter *counter);

/*
 * Gives a stopped counter any count, by loading 31 bits and keeping the others in software. Then
 * checks that it counts on from there, and concludes.
 */
void restore_count_in_two_parts(const struct counter *counter, uint64_t count);

/* Retires exactly so many instructions in ring 3. All but the overhead are conditional branches. */
#define TASK_OVERHEAD 4
void run_task(uint64_t instructions);

#endif
