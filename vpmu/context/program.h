/* SPDX-License-Identifier: MIT */
#ifndef VPMU_CONTEXT_PROGRAM_H
#define VPMU_CONTEXT_PROGRAM_H

#include "context/context.h"

/* Whether every set and register that the programming refers to exists. Needs the lock. */
bool check_references(struct vpmu_context *context, struct vpmu_error *error);

#endif
