/* SPDX-License-Identifier: MIT */
#ifndef VPMU_UARCH_GEOMETRY_H
#define VPMU_UARCH_GEOMETRY_H

#include <vpmu/uarch.h>

#define MAX_WAYS 128
#define MAX_FIRST_LEVEL_ENTRIES 8192

/* Reads a whole value. Only geometry_check() says whether it is possible. */
bool geometry_set(struct vpmu_geometry *geometry, enum vpmu_part part, const char *value,
		  struct vpmu_error *error);
bool geometry_check(const struct vpmu_geometry *geometry, struct vpmu_error *error);

/* The lines of a cache, or the entries of anything else. */
static inline uint32_t geometry_entries(const struct vpmu_geometry *geometry, enum vpmu_part part)
{
	uint32_t size = geometry->parts[part].size;

	return part <= VPMU_PART_L3 ? size / geometry->parts[VPMU_PART_LINE].size : size;
}

#endif
