// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>

#include "core/error.h"

bool refuse(struct vpmu_error *error, const char *format, ...)
{
	va_list args;

	if (!error)
		return false;
	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);

	/* The message may quote untrusted input. */
	for (char *c = error->message; *c; c++) {
		if (*c < ' ' || *c > '~')
			*c = '?';
	}
	return false;
}
