// SPDX-License-Identifier: MIT
#include <signal.h>
#include "vm/kvm-counting.h"
#include "vm/kvm-host.h"

static void keep_notice(void *notice, const char *line)
{
	if (notice)
		g_string_assign(notice, line);
}

struct vpmu_host_source *trial_source(const struct vm_config *config, GString *notice)
{
	/* It never runs, so any signal and any rate will do. */
	const struct vpmu_host_source_config wanted = {
		.size = sizeof(wanted),
		.kind = config->source,
		.model = config->pmu,
		.events = config->event_filter,
		.kick_signal = SIGUSR1,
		.tsc_khz = 1,
		.log = keep_notice,
		.opaque = notice,
	};
	struct vpmu_error cause;
	struct vpmu_host_source *source = vpmu_host_source_new(&wanted, &cause);

	if (!source)
		keep_notice(notice, cause.message);
	return source;
}

bool source_counts_only_user_mode(struct vpmu_host_source *source)
{
	return source && !(vpmu_host_source_privileges(source) & VPMU_IN_KERNEL);
}

static void never_due(void *cookie G_GNUC_UNUSED)
{
}

char *source_caveat(const struct vm_config *config, const struct vpmu_selector *selector)
{
	g_autoptr(GString) notice = g_string_new(NULL);
	struct vpmu_host_source *source = trial_source(config, notice);

	g_string_truncate(notice, 0);
	if (source)
		vpmu_host_source_observer_ops()->open(source, selector, never_due, NULL);
	vpmu_host_source_free(source);
	return notice->len ? g_strdup(notice->str) : NULL;
}

/* NULL if nothing is. KVM's own PMU needs neither a trap nor the right to count. */
static char *what_is_in_the_way(const struct vm_config *config)
{
	g_autoptr(GString) notice = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	struct vpmu_host_source *source;
	bool limited;

	if (!check_kvm_for_our_pmus(&error))
		return g_strdup(error->message);
	source = trial_source(config, notice);
	limited = !source || vpmu_host_source_kind(source) != VPMU_HOST_SOURCE_PERF ||
		  source_counts_only_user_mode(source);
	vpmu_host_source_free(source);
	return limited ? g_strdup(notice->str) : NULL;
}

void fall_back_on_kvms_pmu(struct vm_config *config)
{
	g_autofree char *obstacle = NULL;

	if (!config->kvm || config->pmu_is_chosen || config->kvm_properties->len ||
	    config->quirks->len || config->strict_events || !check_kvms_own_pmu(NULL))
		return;
	obstacle = what_is_in_the_way(config);
	if (!obstacle)
		return;
	g_message("the guest gets KVM's own PMU (--pmu host), because for vpmu's, %s", obstacle);
	config->pmu = NULL;
	config->kvms_pmu = true;
}
