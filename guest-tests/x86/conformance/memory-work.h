/* SPDX-License-Identifier: MIT */
/* Functions for run_in_user_mode(). Their CALL is one more store, and their RET one more load. */
#ifndef CONFORMANCE_MEMORY_WORK_H
#define CONFORMANCE_MEMORY_WORK_H

#include "program.h"

#define COPIED_FROM DATA
#define COPIED_TO (DATA + 0x40000)

#ifndef __ASSEMBLER__
/* REP MOVSB, and REPE CMPSB, of n bytes. */
uint64_t copy_bytes(uint64_t n), compare_bytes(uint64_t n);
extern const char copy_bytes_rep[], copy_bytes_end[];

/* One CMPSB; five prefetches and a NOP; one gather of eight elements. */
uint64_t compare_once(uint64_t unused), prefetch_five_ways(uint64_t unused),
	gather_eight(uint64_t unused);

#endif
#endif
