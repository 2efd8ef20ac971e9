// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "sources/log.h"

#define LINE_BYTES 256

/* A guest chooses the events that messages name, so it must not be able to flood the log. */
static const char *news(struct vpmu_host_source *source, const char *message)
{
	for (int i = 0; i < MAX_MESSAGES; i++) {
		if (!source->said[i]) {
			source->said[i] = strdup(message);
			return i < MAX_MESSAGES - 1 ? message : "too many messages; no more follow";
		}
		if (!strcmp(source->said[i], message))
			break;
	}
	return NULL;
}

void source_say(struct vpmu_host_source *source, const char *format, ...)
{
	char message[LINE_BYTES];
	const char *line;
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	line = news(source, message);
	if (line)
		source->config.log(source->config.opaque, line);
}

/* The first gets through even a flood. */
void source_spoil(struct vpmu_host_source *source, const char *message)
{
	const struct vpmu_host_source_config *config = &source->config;

	if (news(source, message) == message || !source->spoilt)
		(config->spoilt ? config->spoilt : config->log)(config->opaque, message);
	source->spoilt = true;
}
