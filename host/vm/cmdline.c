// SPDX-License-Identifier: MIT
/* The kernel command line of a guest that runs a command. */
#include <time.h>
#include <x86intrin.h>
#include "vm/kernel.h"

#define ICOUNT_TSC_KHZ 1000000
#define MAX_COMMAND_LINE 2047

static const char *const fixed_args[] = {
	/* With -no-reboot, a panic ends QEMU at once. */
	"panic=-1",
	/* The watchdog would take a counter. */
	"nmi_watchdog=0",
	/* Emulation has no speculation to guard against, and page table isolation is slow in it. */
	"mitigations=off",
	/* Each of these saves a tenth of a second or more. */
	"cryptomgr.notests rodata=off",
};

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

char *kernel_command_line(const struct vm_config *config)
{
	const struct architecture *architecture = architecture_of(config->pmu);
	GString *line = g_string_new(NULL);

	g_string_printf(line, "console=%s %s", architecture->console, architecture->kernel_args);
	if (!architecture->foreign)
		g_string_append_printf(line, " tsc_early_khz=%.0f",
				       config->icount ? ICOUNT_TSC_KHZ : host_tsc_khz());
	for (size_t i = 0; i < G_N_ELEMENTS(fixed_args); i++)
		g_string_append_printf(line, " %s", fixed_args[i]);
	if (config->deterministic)
		g_string_append(line, " nokaslr norandmaps");
	if (!config->verbose)
		g_string_append(line, " quiet");
	for (guint i = 0; i < config->kernel_args->len; i++)
		g_string_append_printf(line, " %s", (char *)config->kernel_args->pdata[i]);
	if (line->len > MAX_COMMAND_LINE)
		die("the kernel command line is %zu bytes too long; shorten --append",
		    line->len - MAX_COMMAND_LINE);
	return g_string_free(line, FALSE);
}
