/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_ERROR_H
#define VPMU_SOURCES_ERROR_H

#include <vpmu/pmu.h>

/* Gives the reason, unless @error is NULL. Returns false. */
bool host_refuse(struct vpmu_error *error, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
