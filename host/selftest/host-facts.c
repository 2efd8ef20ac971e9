// SPDX-License-Identifier: MIT
#include <sys/utsname.h>
#include "base/text.h"
#include "selftest/host-facts.h"
#include "vm/kvm-counting.h"

#define UNKNOWN "unknown"

/* Of the first CPU. */
static char *cpu_field(const char *cpuinfo, const char *name)
{
	g_autofree char *pattern = g_strdup_printf("^%s\\t*: *(.+)$", name), *value = NULL;
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (g_regex_match(regex, cpuinfo, 0, &match))
		value = g_match_info_fetch(match, 1);
	return plain_text(value ? g_strstrip(value) : UNKNOWN, "");
}

char *host_cpu_text(void)
{
	static const char *const fields[][2] = {
		{ "model name", "" },
		{ "cpu family", ", family " },
		{ "model", ", model " },
		{ "stepping", ", stepping " },
		{ "microcode", ", microcode " },
	};
	g_autofree char *cpuinfo = NULL, *flags = NULL;
	GString *text;

	if (!g_file_get_contents("/proc/cpuinfo", &cpuinfo, NULL, NULL))
		return g_strdup(UNKNOWN);
	text = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		g_autofree char *value = cpu_field(cpuinfo, fields[i][0]);

		g_string_append_printf(text, "%s%s", fields[i][1], value);
	}
	flags = cpu_field(cpuinfo, "flags");
	if (strstr(flags, " hypervisor"))
		g_string_append(text, ", in a VM");
	return g_string_free(text, FALSE);
}

char *host_kernel_text(void)
{
	struct utsname system;

	return plain_text(uname(&system) ? UNKNOWN : system.release, "");
}

char *host_paranoia_text(void)
{
	g_autofree char *level = NULL;

	g_file_get_contents("/proc/sys/kernel/perf_event_paranoid", &level, NULL, NULL);
	return plain_text(level ? g_strstrip(level) : UNKNOWN, "");
}

char *host_source_text(const struct vm_config *config)
{
	struct vpmu_host_source *source;
	char *name;

	if (!config->pmu)
		return g_strdup(config->kvms_pmu ? "KVM's own PMU" : "none");
	if (!config->kvm)
		return g_strdup("the emulator");
	source = trial_source(config, NULL);
	if (!source)
		return g_strdup_printf("%s, which this host cannot give",
				       vpmu_host_source_name(config->source));
	name = g_strdup(vpmu_host_source_name(vpmu_host_source_kind(source)));
	vpmu_host_source_free(source);
	return name;
}
