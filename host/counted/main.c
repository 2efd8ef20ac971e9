// SPDX-License-Identifier: MIT
/* The program that `vpmu doctor --selftest` runs in its guest. */
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include "counted/counts.h"
#include "counted/protocol.h"
#include "counted/samples.h"

static void describe_guest(void)
{
	FILE *file = fopen("/sys/bus/event_source/devices/cpu/caps/pmu_name", "re");
	struct utsname system;
	char name[64];

	must(uname(&system), "name the kernel");
	printf(LINE_KERNEL "\t%s\n", system.release);
	if (!file)
		return;
	if (fscanf(file, "%63[^\n]", name) == 1)
		printf(LINE_DRIVER "\t%s\n", name);
	fclose(file);
}

static void stay_on_this_cpu(void)
{
	long cpu = must(sched_getcpu(), "find the CPU");
	cpu_set_t only = { 0 };

	CPU_SET(cpu, &only);
	must(sched_setaffinity(0, sizeof(only), &only), "stay on one CPU");
}

int main(int argc, char **argv)
{
	bool near_only = argc > 1 && !strcmp(argv[1], NEAR_BRANCHES_ONLY);

	/* If the guest dies, the lines so far tell where. */
	setlinebuf(stdout);
	describe_guest();
	stay_on_this_cpu();
	try_counts(INSTRUCTIONS);
	try_counts(near_only ? NEAR_BRANCHES : ALL_BRANCHES);
	try_samples(try_cycles());
	puts(LINE_END);
	return 0;
}
