// SPDX-License-Identifier: MIT
/* Runs a case, or the half of it that the command line names. */
#include "lab.h"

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
	return is_inconclusive();
}

/* The PMU is left as the machine came up with it, which is what some cases look at. */
int run_quirk_case(void (*observe)(void))
{
	probe_pmu();
	apic_write(APIC_LVTPC, APIC_NMI);
	observe();
	return is_inconclusive();
}
