// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "sources/error.h"

bool host_refuse(struct vpmu_error *error, const char *format, ...)
{
	va_list args;

	if (error) {
		va_start(args, format);
		vsnprintf(error->message, sizeof(error->message), format, args);
		va_end(args);
		for (char *c = error->message; *c; c++)
			*c = isascii(*c) && isprint(*c) ? *c : '?';
	}
	return false;
}
