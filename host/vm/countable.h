/* SPDX-License-Identifier: MIT */
/* Which of its PMU's events a Linux guest can count, worked out before it starts. */
#ifndef VM_COUNTABLE_H
#define VM_COUNTABLE_H

#include <vpmu/patterns.h>
#include "vm/config.h"

/*
 * An array of struct vpmu_event_pattern, with the codes as Linux's driver has them. NULL if the
 * host cannot give the guest its source, which QEMU will explain.
 */
GArray *countable_events(const struct vm_config *config);

/* Whether an emulated guest can count it, with a core or else with the flat costs. */
bool countable_when_emulated(const struct vpmu_sum *sum, bool has_core);

#endif
