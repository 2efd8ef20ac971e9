// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/protocol.h"

#define MAX_LINE 1024

/* The console is the one way to the host that works before any driver is loaded. */
void fail(const char *format, ...)
{
	char line[MAX_LINE];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	for (char *c = line; *c; c++)
		if (iscntrl((unsigned char)*c))
			*c = '?';
	dprintf(STDERR_FILENO, "\n" AGENT_FAILURE "%s\n", line);
	tcdrain(STDERR_FILENO);
	if (getpid() == 1)
		reboot(RB_AUTOBOOT);
	_exit(EXIT_VPMU_FAILED);
}

int must(long result, const char *what, ...)
{
	const char *cause;
	char action[MAX_LINE];
	va_list args;

	if (result >= 0)
		return (int)result;
	cause = strerror(errno);
	va_start(args, what);
	vsnprintf(action, sizeof(action), what, args);
	va_end(args);
	fail("cannot %s in the guest: %s; -v shows the kernel's messages", action, cause);
}
