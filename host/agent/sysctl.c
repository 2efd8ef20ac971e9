// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/sysctl.h"

/* As for sysctl(8), a name whose first separator is a slash may have dots in it. */
void apply_sysctl(const char *setting)
{
	bool optional = setting[0] == '-';
	const char *name = setting + optional;
	int length = (int)strcspn(name, "=");
	const char *value = name + length + 1;
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/proc/sys/%.*s", length, name);
	if (name[strcspn(name, "./")] == '.')
		for (char *dot = path; (dot = strchr(dot, '.'));)
			*dot = '/';

	fd = open(path, O_WRONLY);
	if (fd < 0 && !optional)
		fail("--sysctl %s: %s; 'vpmu run -- /sbin/sysctl -a' lists the guest's settings",
		     name, strerror(errno));
	if (fd < 0)
		return;
	if (dprintf(fd, "%s\n", value) < 0 && !optional)
		fail("--sysctl %s: %s; check the value, and the order of the settings", name,
		     strerror(errno));
	close(fd);
}
