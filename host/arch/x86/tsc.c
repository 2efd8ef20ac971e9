// SPDX-License-Identifier: MIT
#include <time.h>
#include <x86intrin.h>
#include "arch/x86/tsc.h"

struct clock_sample {
	double ticks, nanoseconds;
};

/* Of several tries, takes the one that the scheduler disturbed least. */
static struct clock_sample sample_clocks(void)
{
	struct clock_sample best = { 0 };
	guint64 shortest = G_MAXUINT64;

	for (int i = 0; i < 16; i++) {
		guint64 before = __rdtsc(), took;
		struct timespec now;

		clock_gettime(CLOCK_MONOTONIC, &now);
		took = __rdtsc() - before;
		if (took >= shortest)
			continue;
		shortest = took;
		best.ticks = (double)before + (double)took / 2;
		best.nanoseconds = (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
	}
	return best;
}

/* The guest's TSC is the host's. Linux's own way to time it fails if the vCPU is descheduled. */
static double host_tsc_khz(void)
{
	struct clock_sample first = sample_clocks(), last;

	g_usleep(10 * G_TIME_SPAN_MILLISECOND);
	last = sample_clocks();
	return (last.ticks - first.ticks) / (last.nanoseconds - first.nanoseconds) * 1e6;
}

void x86_add_tsc_rate(GString *command_line, guint khz)
{
	g_string_append_printf(command_line, " tsc_early_khz=%.0f", khz ? khz : host_tsc_khz());
}
