/* SPDX-License-Identifier: MIT */
/* The vCPUs or threads that a context measures. All of these need its lock. */
#ifndef VPMU_CONTEXT_SUBJECT_H
#define VPMU_CONTEXT_SUBJECT_H

#include "context/context.h"

struct subject *subject_find(const struct vpmu_context *context, uint64_t key);
/* For a key that is not there yet. Returns NULL, and fails the context, if there is no room. */
struct subject *subject_add(struct vpmu_context *context, uint64_t key);
void subject_remove(struct vpmu_context *context, uint64_t key);
void subjects_clear(struct vpmu_context *context);

void subject_enter_next_set(struct vpmu_context *context, struct subject *subject);

/* Resets the register at @index and those that it names. */
void subject_reset(struct vpmu_context *context, struct subject *subject, unsigned int index,
		   bool long_reset);
void subject_add_events(struct vpmu_context *context, struct subject *subject, unsigned int index,
			uint64_t count);

#endif
