// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <vpmu/host-source.h>
#include <vpmu/x86.h>

#include "sources/core-topology.h"
#include "sources/error.h"
#include "sources/host-codes.h"
#include "sources/host-pmu.h"

#define AMD_MISPREDICTIONS 0xc3

/* The host's kernel knows these on more CPUs than libpfm4 does. */
static const uint64_t generic_configs[] = {
	[VPMU_EVENT_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
	[VPMU_EVENT_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
	[VPMU_EVENT_REF_CYCLES] = PERF_COUNT_HW_REF_CPU_CYCLES,
	[VPMU_EVENT_BRANCHES] = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
	PERF_COUNT_HW_BRANCH_MISSES,
};

#define GENERIC_EVENTS (sizeof(generic_configs) / sizeof(generic_configs[0]))

static uint64_t generic_meaning(const struct host_pmu *host, size_t index)
{
	return generic_configs[index] == PERF_COUNT_HW_BRANCH_MISSES ? host->mispredictions :
								       VPMU_EVENT_BIT(index);
}

/* Returns 0 or an errno. */
static int try_generic(uint64_t config, uint32_t privilege, uint32_t pmu)
{
	struct host_event event = { config, PERF_TYPE_HARDWARE, .privilege = privilege };
	struct perf_event_attr attr = host_event_attr(&event, pmu);
	int fd = perf_open(&attr, 0, -1);

	if (fd < 0)
		return -fd;
	close(fd);
	return 0;
}

/* perf_event_open() checks permission first, so it cannot tell an ordinary user. */
bool host_pmu_is_missing(void)
{
	return !access(PMU_DIRECTORY "software", F_OK) && access(PMU_DIRECTORY "cpu", F_OK) &&
	       access(PMU_DIRECTORY "cpu_core", F_OK);
}

static bool is_denied(uint32_t privilege)
{
	int cause = try_generic(PERF_COUNT_HW_CPU_CYCLES, privilege, PERF_TYPE_RAW);

	return cause == EACCES || cause == EPERM;
}

bool host_pmu_is_closed(void)
{
	return is_denied(VPMU_IN_USER);
}

/* Returns the nearest model, or NULL. */
static const struct vpmu_model *identify(struct host_pmu *host)
{
	unsigned int vendor, signature, unused;

	__cpuid(0, unused, vendor, unused, unused);
	__cpuid(1, signature, unused, unused, unused);
	if (vendor != signature_INTEL_ebx && vendor != signature_AMD_ebx)
		return NULL;
	host->vendor = vendor == signature_AMD_ebx ? VPMU_VENDOR_AMD : VPMU_VENDOR_INTEL;
	host->family = signature >> 8 & 0xf;
	host->model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
	if (host->family == 0xf)
		host->family += signature >> 20 & 0xff;
	return vpmu_x86_model_for_cpu(host->vendor, host->family, host->model);
}

const struct vpmu_model *vpmu_host_model(void)
{
	return identify(&(struct host_pmu){ 0 });
}

/* Intel's is architectural. AMD's older CPUs take every far branch for a mispredicted one. */
static void find_events(struct host_pmu *host)
{
	const struct vpmu_model *nearest = identify(host);

	if (host->family && host->vendor == VPMU_VENDOR_INTEL)
		host->mispredictions = VPMU_PREDICTOR_EVENTS;
	else if (nearest)
		host->mispredictions = vpmu_model_decode_event(nearest, AMD_MISPREDICTIONS);
	for (size_t i = 0; i < GENERIC_EVENTS; i++) {
		if (!try_generic(generic_configs[i], host->privileges, host->kind.pmu))
			host->generic_events |= 1u << i;
	}
}

const char *host_pmu_explain(int cause)
{
	/* Such a guest has the whole PMU while it runs, so Linux lets nobody else count any guest.
	 */
	if (cause == EOPNOTSUPP)
		return "this VM or another has KVM's mediated PMU; do without that, as by loading KVM with enable_mediated_pmu=0";
	return strerror(cause);
}

bool host_pmu_refuse(int cause, struct vpmu_error *error)
{
	return host_refuse(
		error, "this host cannot count a guest's events: %s%s", host_pmu_explain(cause),
		cause == EOPNOTSUPP ? "" : "; choose the clock source, or emulate with TCG");
}

/* This thread runs no guest now, so a count other than 0 would be of the host's own events. */
static bool check_guest_only(const struct host_pmu *host, struct vpmu_error *error)
{
	struct host_event cycles = { PERF_COUNT_HW_CPU_CYCLES, PERF_TYPE_HARDWARE,
				     .privilege = host->privileges };
	struct perf_counter counter;
	int result = perf_counter_open(&counter, &cycles, host->kind.pmu, 0, 0);
	bool leaks;

	if (result)
		return host_pmu_refuse(-result, error);
	perf_counter_enable(&counter);
	leaks = perf_counter_poll(&counter, false) && counter.count;
	perf_counter_close(&counter);
	return !leaks ||
	       host_refuse(
		       error,
		       "this host's counters cannot tell a guest from the host, as in many VMs; choose the clock source, or emulate with TCG");
}

bool host_pmu_enter(struct host_pmu *host, cpu_set_t *affinity, struct vpmu_error *error)
{
	*host = (struct host_pmu){ 0 };
	if (host_pmu_is_missing())
		return host_refuse(
			error,
			"this host has no performance counters; choose the clock source, or emulate with TCG");
	if (host_pmu_is_closed())
		return host_refuse(
			error,
			"the host's counters are closed to this process, by perf_event_paranoid or a sandbox; run '" OPEN_THE_COUNTERS
			"'");
	host->privileges = VPMU_IN_USER | (is_denied(VPMU_IN_KERNEL) ? 0 : VPMU_IN_KERNEL);
	CPU_ZERO(affinity);
	read_affinity(0, affinity, NULL);
	host->kind = core_kind_settle();
	if (!core_kind_holds(&host->kind))
		return host_refuse(
			error,
			"this host has two kinds of core, and a vCPU cannot be kept on one; allow sched_setaffinity, or choose the clock source");
	if (!check_guest_only(host, error))
		return false;
	find_events(host);
	return true;
}

void host_pmu_leave(const struct host_pmu *host, const cpu_set_t *affinity)
{
	if (host->kind.hybrid)
		sched_setaffinity(0, sizeof(*affinity), affinity);
}

bool host_pmu_translate(const struct host_pmu *host, uint64_t events, struct host_event *event)
{
	for (size_t i = 0; events && i < GENERIC_EVENTS; i++) {
		if (events == generic_meaning(host, i)) {
			event->type = PERF_TYPE_HARDWARE;
			event->config = generic_configs[i];
			return host->generic_events >> i & 1;
		}
	}
	/* A name without a PMU before it may be the other kind of core's. */
	event->type = PERF_TYPE_RAW;
	return !host->kind.hybrid && host_code_for(events, &event->config);
}

bool host_pmu_is(const struct host_pmu *host, const struct vpmu_model *model)
{
	return vpmu_x86_model_is_of_cpu(model, host->vendor, host->family, host->model);
}
