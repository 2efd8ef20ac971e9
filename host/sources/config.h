/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_CONFIG_H
#define VPMU_SOURCES_CONFIG_H

#include <vpmu/pmu.h>

/*
 * Copies a caller's struct that begins with its own size. What an older caller's lacks is 0. A
 * newer caller's is fine as long as it asks for nothing that is unknown here. @what names it in the
 * error.
 */
bool host_adopt(void *ours, size_t size, const void *theirs, const char *what,
		struct vpmu_error *error);

#endif
