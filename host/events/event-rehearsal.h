/* SPDX-License-Identifier: MIT */
/*
 * Intel's events that take more than a code in an event select. A spare PMU is programmed as Linux
 * would do it, so that these mean to the host just what they do to a guest.
 */
#ifndef EVENTS_EVENT_REHEARSAL_H
#define EVENTS_EVENT_REHEARSAL_H

#include <vpmu/model.h>
#include "base/error.h"
#include "base/text.h"

#define REF_CYCLES_CODE 0x300

/* What a code counts that Linux has made up for a fixed counter; 0 for any other code. */
uint64_t fixed_code_events(const struct vpmu_model *model, uint64_t code);

/* Gives what a code counts with perf's config1, or 0 if that is absent. Returns NULL or why not. */
const char *second_code_events(const struct vpmu_model *model, uint64_t code, uint64_t config1,
			       uint64_t *events);

#endif
