/* SPDX-License-Identifier: MIT */
/* What the kernels of `vpmu repro` share. */
#ifndef REPRO_LAB_H
#define REPRO_LAB_H

#include "x86/apic.h"
#include "x86/pmu.h"
#include "x86/trap.h"

/* A case's main() ends in one of these. The words "wrong" and "right" choose a driver's code. */
int run_driver_case(void (*wrong)(void), void (*right)(void));
int run_quirk_case(void (*observe)(void));

/*
 * Prints the line that the host judges a run by. A kernel is not told what is hoped for: it says
 * whether it saw the bug, the right behaviour or neither, and describes what it saw.
 */
PRINTF_LIKE(3) void conclude(bool is_bug, bool is_right, const char *format, ...);

/*
 * These go into a journal, to be printed by the next say() or conclude(): waiting for the serial
 * port there and then would disturb the counters. An NMI handler may use them.
 */
uint64_t read_msr(uint32_t msr);
void write_msr(uint32_t msr, uint64_t value);
/* Returns whether the write raised #GP. */
bool write_msr_faults(uint32_t msr, uint64_t value);
void note(const char *text);
/* Keeps a loop's later rounds out of the journal. */
void journal_mute(bool mute);

void journal_print(void);
PRINTF_LIKE(1) void say(const char *format, ...);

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
