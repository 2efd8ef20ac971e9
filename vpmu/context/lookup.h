/* SPDX-License-Identifier: MIT */
/* Finds a context's sets and registers. All of these need its lock. */
#ifndef VPMU_CONTEXT_LOOKUP_H
#define VPMU_CONTEXT_LOOKUP_H

#include "context/context.h"

/* These return NULL, with a reason, if there is no such thing. */
struct set *find_set(struct vpmu_context *context, unsigned int id, struct vpmu_error *error);
struct pmd *find_pmd(struct vpmu_context *context, uint16_t set, unsigned int number,
		     struct vpmu_error *error);

/* A set's data registers are those from *@first up to the one returned. */
unsigned int pmds_of_set(const struct vpmu_context *context, uint16_t set, unsigned int *first);

/* Where the register is among the context's, or would go. */
unsigned int pmd_position(const struct vpmu_context *context, uint16_t set, unsigned int number);

#endif
