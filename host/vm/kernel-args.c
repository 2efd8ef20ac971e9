// SPDX-License-Identifier: MIT
#include "base/error.h"
#include "vm/kernel-args.h"

#define MAX_COMMAND_LINE 2047
#define ICOUNT_KHZ 1000000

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

/* 0 if they are the host's. */
static guint ticks_khz(const struct vm_config *config)
{
	if (config->model_clock)
		return 1000 * vpmu_core_megahertz(config->core.core);
	return config->icount ? ICOUNT_KHZ : 0;
}

char *kernel_command_line(const struct vm_config *config, GError **error)
{
	const struct architecture *architecture = architecture_of(config->pmu);
	GString *line = g_string_new(NULL);

	g_string_printf(line, "console=%s %s", architecture->console, architecture->kernel_args);
	if (architecture->add_clock_args)
		architecture->add_clock_args(line, ticks_khz(config));
	for (size_t i = 0; i < G_N_ELEMENTS(fixed_args); i++)
		g_string_append_printf(line, " %s", fixed_args[i]);
	if (config->deterministic)
		g_string_append(line, " nokaslr norandmaps");
	if (!config->verbose)
		g_string_append(line, " quiet");
	for (guint i = 0; i < config->kernel_args->len; i++)
		g_string_append_printf(line, " %s", (char *)config->kernel_args->pdata[i]);
	if (line->len > MAX_COMMAND_LINE)
		fail_with(error, "the kernel command line is %zu bytes too long; shorten --append",
			  line->len - MAX_COMMAND_LINE);
	return g_string_free(line, line->len > MAX_COMMAND_LINE);
}
