/* SPDX-License-Identifier: MIT */
/* The host's own codes for events, from libpfm4. */
#ifndef VPMU_SOURCES_HOST_CODES_H
#define VPMU_SOURCES_HOST_CODES_H

#include <stdbool.h>
#include <stdint.h>

/* Finds the code that counts just this set of events. */
bool host_code_for(uint64_t events, uint64_t *code);

#endif
