/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_CELL_REGISTERS_H
#define VPMU_MODELS_CELL_REGISTERS_H

#include "models/events.h"

#define CELL_PHYSICAL 4
#define CELL_COUNTERS (2 * CELL_PHYSICAL)
#define CELL_HALF 16

#define CELL_PM_STATUS 0x400
#define CELL_PM_CONTROL 0x408
#define CELL_PM_CTR0 0x418
#define CELL_PM07_CONTROL0 0x440
#define CELL_STRIDE 8

/* Every register has its 32 bits in the upper half of a doubleword. */
#define UPPER(value) ((uint64_t)(value) << 32)

#define PM_STATUS_OVERFLOW(counter) UPPER(BIT(31 - (counter)))

#define PM_ENABLE UPPER(BIT(31))
#define PM_SPLIT(physical) UPPER(BIT(24 - (physical)))
#define PM_MODE_SHIFT (32 + 18)

#define PM07_SELECT_SHIFT (32 + 26)
#define PM07_POLARITY UPPER(BIT(24))
#define PM07_ENABLE UPPER(BIT(22))
#define PM07_CYCLES UPPER(0x42c00000)

/* An event's code is its signal's number. Each thread has signals of its own in this group. */
#define SIGNAL_CYCLES 0
#define SIGNAL_GROUP 2100
#define SIGNAL_BRANCHES SIGNAL_GROUP
#define SIGNALS_PER_THREAD 19

/* The privileges that each of pm_control's modes counts. */
extern const uint32_t cell_modes[4];
extern const struct family cell_family;

#endif
