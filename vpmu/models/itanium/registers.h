/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_ITANIUM_REGISTERS_H
#define VPMU_MODELS_ITANIUM_REGISTERS_H

#include <vpmu/itanium.h>

#include "models/events.h"

/* PMC4 to PMC7 control the counters, PMD4 to PMD7. */
#define ITANIUM_FIRST_COUNTER 4
#define ITANIUM_COUNTERS 4

#define PMC_KERNEL BIT(0)
#define PMC_USER BIT(3)
#define PMC_INTERRUPT BIT(5)
#define PMC_PRIVILEGED BIT(6)
#define PMC_EVENT_SHIFT 8
#define PMC4_POWER BIT(23)

#define PSR_UP BIT(2)
#define PSR_PP BIT(21)

/* A code has the event in its low byte, and the unit mask and threshold where a PMC has them. */
#define CODE_EVENT UINT64_C(0xff)
#define CODE_MODIFIERS UINT64_C(0x7f0000)
#define CODE_CAPTURED_BRANCHES 0x11
#define CODE_CYCLES 0x12

#define IP_RELATIVE (CONDITIONAL | BIT(VPMU_EVENT_DIRECT_JUMPS) | BIT(VPMU_EVENT_DIRECT_CALLS))

extern const struct family itanium_family;

#endif
