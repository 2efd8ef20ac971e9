/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_LOG_H
#define VPMU_SOURCES_LOG_H

#include "sources/backend.h"

/* Logs a line, unless it has been logged before. */
void source_say(struct vpmu_host_source *source, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* The same, for a line that says that one of the guest's counts is wrong. */
void source_spoil(struct vpmu_host_source *source, const char *message);

#endif
