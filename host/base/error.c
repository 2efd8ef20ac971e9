// SPDX-License-Identifier: MIT
#include <errno.h>
#include "base/error.h"

bool fail_with(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error,
			  g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_FAILED, format, args));
	va_end(args);
	return false;
}

bool call_succeeded(long result, const char *what, GError **error)
{
	return result >= 0 ||
	       fail_with(error, "cannot %s: %s; check the host's free memory and 'ulimit -a'", what,
			 g_strerror(errno));
}
