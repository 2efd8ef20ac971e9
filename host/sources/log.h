/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_LOG_H
#define VPMU_SOURCES_LOG_H

#include "sources/backend.h"

/* Logs a line, unless it has been logged before. */
void source_say(struct vpmu_host_source *source, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
