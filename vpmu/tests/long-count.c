// SPDX-License-Identifier: MIT
/*
 * Usage: long-count BRANCHES CYCLES
 * Counts on a Cell whose five channels leave three counters whole and split one, and prints each
 * total, then the interrupts. It is built without the sanitizers, for the millions of those.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core-rig.h"

#define CHANNELS 5

int main(int argc, char **argv)
{
	struct core core;

	if (argc != 3)
		return EXIT_FAILURE;
	core_start_driven(&core, "cell", 1, VPMU_COUNT_VM);
	for (unsigned int i = 0; i < CHANNELS; i++)
		core_program(&core, 0, i, BIT64(i % 2 ? VPMU_EVENT_CYCLES : VPMU_EVENT_BRANCHES),
			     VPMU_IN_USER);
	core_measure(&core, 0);
	core_retire(&core, 0, USER, VPMU_EVENT_BRANCHES, strtoull(argv[1], NULL, 10));
	core_retire(&core, 0, USER, VPMU_EVENT_CYCLES, strtoull(argv[2], NULL, 10));
	for (unsigned int i = 0; i < CHANNELS; i++)
		printf("%" PRIu64 "\n", core_count(&core, 0, i));
	printf("%" PRIu64 "\n", core.threads[0].rig.interrupts);
	core_stop(&core);
	return EXIT_SUCCESS;
}
