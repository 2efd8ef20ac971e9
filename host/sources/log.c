// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "sources/log.h"

/* A guest chooses the events that messages name, so it must not be able to flood the log. */
void source_say(struct vpmu_host_source *source, const char *format, ...)
{
	char message[256];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	for (int i = 0; i < MAX_MESSAGES; i++) {
		if (!source->said[i]) {
			source->said[i] = strdup(message);
			source->config.log(
				source->config.opaque,
				i < MAX_MESSAGES - 1 ?
					message :
					"too many messages; from now on counts may be short without one");
			return;
		}
		if (!strcmp(source->said[i], message))
			return;
	}
}
