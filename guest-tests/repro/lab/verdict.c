// SPDX-License-Identifier: MIT
/* Tells the host what came of a run. */
#include "report.h"

static bool inconclusive;

void conclude(bool is_bug, bool is_right, const char *format, ...)
{
	va_list args;

	journal_print();
	if (is_bug == is_right) {
		inconclusive = true;
		printf("unexpected: ");
	} else {
		printf(is_bug ? "bug: " : "right: ");
	}
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	printf("\n");
}

bool is_inconclusive(void)
{
	return inconclusive;
}
