/* SPDX-License-Identifier: MIT */
/* How the kernels of `vpmu repro` tell their story, on any architecture. */
#ifndef REPRO_REPORT_H
#define REPRO_REPORT_H

#include "kernel.h"

/*
 * Prints the line that the host judges a run by. A kernel is not told what is hoped for: it says
 * whether it saw the bug, the right behaviour or neither, and describes what it saw.
 */
PRINTF_LIKE(3) void conclude(bool is_bug, bool is_right, const char *format, ...);
/* Whether any run saw neither. */
bool is_inconclusive(void);

/*
 * These go into a journal, to be printed by the next say() or conclude(): waiting for the console
 * there and then would disturb the counters. An interrupt's handler may use them.
 */
void journal_record(const char *text, uint32_t address, uint64_t value);
void note(const char *text);
/* Keeps a loop's later rounds out of the journal. */
void journal_mute(bool mute);

void journal_print(void);
PRINTF_LIKE(1) void say(const char *format, ...);

/* Each architecture supplies this. */
void print_register(uint32_t address);

#endif
