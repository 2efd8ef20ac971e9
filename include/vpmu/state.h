/* SPDX-License-Identifier: MIT */
/*
 * A PMU's state as an opaque blob, which any later release loads on any host. The format is in
 * Documentation/embedding/saved-state.md.
 */
#ifndef VPMU_STATE_H
#define VPMU_STATE_H

#include <vpmu/pmu.h>

/* No release writes a larger blob. */
#define VPMU_MAX_STATE_SIZE 65536

/*
 * Returns the blob's size, and writes the blob if that is at most @capacity. Changes nothing, so
 * let the source call back its due deadlines first: an interrupt raised after the save is lost.
 */
size_t vpmu_save(const struct vpmu *pmu, void *blob, size_t capacity);

/* Replaces the whole state, or on failure none of it. Raises no interrupt. */
bool vpmu_load(struct vpmu *pmu, const void *blob, size_t size, struct vpmu_error *error);

#endif
