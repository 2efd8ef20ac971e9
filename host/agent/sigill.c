// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>
#include "agent/sigill.h"

void sigill_read_file(struct problem *problem, const char *rest)
{
	const char *file = strstr(rest, " in ");

	if (file)
		sscanf(file, " in %63[^[]", problem->path);
}
