/* SPDX-License-Identifier: MIT */
/* Interrupts, which a quirk may delay by some instructions. */
#ifndef VPMU_CORE_INTERRUPT_H
#define VPMU_CORE_INTERRUPT_H

#include "core/pmu.h"

/* For these counters, which overflowed together. pmu_leave() delivers one that is not delayed. */
void interrupt_raise(struct vpmu *pmu, uint32_t counters);

/* Raises an interrupt after that many instructions, unless the counter has one on its way. */
void delayed_interrupt_add(struct vpmu *pmu, unsigned int counter, uint32_t instructions);
/* In instructions; 0 if there is none. */
uint32_t delayed_interrupt_distance(const struct vpmu *pmu, unsigned int counter);
void delayed_interrupts_clear(struct vpmu *pmu);

#endif
