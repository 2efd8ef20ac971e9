// SPDX-License-Identifier: MIT
/* Runs a case, and tells the host what came of it. */
#include "lab.h"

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

/* Where the word is last found on the command line, or 0. The image's path comes first there. */
static size_t place_of(const char *word)
{
	const char *line = command_line();
	size_t place = 0;

	for (size_t start = 0; line[start]; start++) {
		size_t i = 0;

		while (word[i] && word[i] == line[start + i])
			i++;
		if (!word[i] && (!start || line[start - 1] == ' ') &&
		    (line[start + i] == ' ' || !line[start + i]))
			place = start + 1;
	}
	return place;
}

static void run_on_idle_pmu(void (*code)(void))
{
	pmu_clear();
	code();
}

int run_driver_case(void (*wrong)(void), void (*right)(void))
{
	probe_pmu();
	if (place_of("wrong") >= place_of("right"))
		run_on_idle_pmu(wrong);
	if (place_of("right") >= place_of("wrong"))
		run_on_idle_pmu(right);
	return inconclusive;
}

/* The PMU is left as the machine came up with it, which is what some cases look at. */
int run_quirk_case(void (*observe)(void))
{
	probe_pmu();
	apic_write(APIC_LVTPC, APIC_NMI);
	observe();
	return inconclusive;
}
