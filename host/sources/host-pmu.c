// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <vpmu/host-source.h>
#include <vpmu/x86.h>

#include "sources/error.h"
#include "sources/host-pmu.h"

#define CPUID_7_EDX_HYBRID (1u << 15)
#define MOST_COUNTERS 32
#define PMU_DIRECTORY "/sys/bus/event_source/devices/"

/* The host's kernel knows these on more CPUs than there are models. */
static const uint64_t generic_configs[] = {
	[VPMU_EVENT_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
	[VPMU_EVENT_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
	[VPMU_EVENT_REF_CYCLES] = PERF_COUNT_HW_REF_CPU_CYCLES,
	[VPMU_EVENT_BRANCHES] = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
};

#define GENERIC_EVENTS (sizeof(generic_configs) / sizeof(generic_configs[0]))

static struct host_event generic_event(enum vpmu_event event)
{
	return (struct host_event){ generic_configs[event], PERF_TYPE_HARDWARE,
				    VPMU_IN_USER | VPMU_IN_KERNEL };
}

/* perf_event_open() checks permission first, so it cannot tell an ordinary user. */
bool host_pmu_is_missing(void)
{
	return !access(PMU_DIRECTORY "software", F_OK) && access(PMU_DIRECTORY "cpu", F_OK) &&
	       access(PMU_DIRECTORY "cpu_core", F_OK);
}

static const struct vpmu_model *find_model(void)
{
	unsigned int vendor, signature, family, model, unused;

	__cpuid(0, unused, vendor, unused, unused);
	__cpuid(1, signature, unused, unused, unused);
	family = signature >> 8 & 0xf;
	model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
	if (family == 0xf)
		family += signature >> 20 & 0xff;

	if (vendor != signature_INTEL_ebx && vendor != signature_AMD_ebx)
		return NULL;
	return vpmu_x86_model_for_cpu(
		vendor == signature_AMD_ebx ? VPMU_VENDOR_AMD : VPMU_VENDOR_INTEL, family, model);
}

static bool is_hybrid(void)
{
	unsigned int features = 0, unused;

	__get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
	return features & CPUID_7_EDX_HYBRID;
}

static bool refuse_to_open(int cause, struct vpmu_error *error)
{
	if (cause == EACCES || cause == EPERM)
		return host_refuse(
			error,
			"the host's counters are closed to this process, by perf_event_paranoid or a sandbox; run 'sysctl kernel.perf_event_paranoid=1', grant CAP_PERFMON, or choose the clock source");
	return host_refuse(
		error,
		"cannot count a guest's events on this host (%s); choose the clock source, or emulate with TCG",
		strerror(cause));
}

/* This thread runs no guest now, so a count other than 0 would be of the host's own events. */
static bool check_guest_only(struct vpmu_error *error)
{
	struct host_event cycles = generic_event(VPMU_EVENT_CYCLES);
	struct perf_counter counter;
	int result = perf_counter_open(&counter, &cycles, 0, 0);
	bool leaks;

	if (result)
		return refuse_to_open(-result, error);
	perf_counter_enable(&counter);
	leaks = perf_counter_poll(&counter, false) && counter.count;
	perf_counter_close(&counter);
	return !leaks ||
	       host_refuse(
		       error,
		       "this host's counters cannot tell a guest from the host, as in many VMs; choose the clock source, or emulate with TCG");
}

bool host_pmu_probe(struct host_pmu *host, struct vpmu_error *error)
{
	if (host_pmu_is_missing())
		return host_refuse(
			error,
			"this host has no performance counters; choose the clock source, or emulate with TCG");
	if (is_hybrid())
		return host_refuse(
			error,
			"this host has two kinds of core, and an event would count on only one; choose the clock source, or emulate with TCG");
	if (!check_guest_only(error))
		return false;

	*host = (struct host_pmu){ .model = find_model() };
	for (enum vpmu_event event = 0; event < GENERIC_EVENTS; event++) {
		struct host_event generic = generic_event(event);
		struct perf_event_attr attr = host_event_attr(&generic);
		int fd = perf_open(&attr, 0, -1);

		if (fd >= 0) {
			host->generic_events |= VPMU_EVENT_BIT(event);
			close(fd);
		}
	}
	return true;
}

static bool needs_instrumentation(uint64_t events, enum vpmu_instrumentation instrumentation)
{
	for (; events; events &= events - 1) {
		const struct vpmu_base_event_info *row = vpmu_base_event(__builtin_ctzll(events));

		if (row && row->instrumentation == instrumentation)
			return true;
	}
	return false;
}

bool host_pmu_translate(const struct host_pmu *host, uint64_t events, struct host_event *event)
{
	const struct vpmu_event_info *info;

	for (enum vpmu_event generic = 0; generic < GENERIC_EVENTS; generic++) {
		if (events == VPMU_EVENT_BIT(generic)) {
			event->type = PERF_TYPE_HARDWARE;
			event->config = generic_configs[generic];
			return host->generic_events & events;
		}
	}
	if (!host->model || vpmu_model_info(host->model)->has_speculative_codes)
		return false;
	/* Real caches see prefetches and speculation too, of which each code has its own share. */
	if (needs_instrumentation(events, VPMU_INSTRUMENT_CACHES))
		return false;
	/* The host's slots and stalls would not fit the formulas of the guest's PMU. */
	if (needs_instrumentation(events, VPMU_INSTRUMENT_CORE))
		return false;
	/* The host may well have the feature, and this does not say which event is meant. */
	if (events & VPMU_NEVER_EMULATED)
		return false;
	for (size_t i = 0; (info = vpmu_model_event(host->model, i)); i++) {
		if (info->events == events) {
			event->type = PERF_TYPE_RAW;
			event->config = info->code;
			return true;
		}
	}
	return false;
}

/* Linux admits to a group as many events as an idle PMU could count at once. */
static unsigned int count_present(const struct host_event *event)
{
	struct perf_event_attr attr = host_event_attr(event);
	unsigned int count = 0;
	int fds[MOST_COUNTERS];

	attr.pinned = 0;
	for (; count < MOST_COUNTERS; count++) {
		attr.disabled = !count;
		fds[count] = perf_open(&attr, 0, count ? fds[0] : -1);
		if (fds[count] < 0)
			break;
	}
	/* A member that outlived its leader would start counting. */
	for (unsigned int i = count; i--;)
		close(fds[i]);
	return count;
}

static unsigned int count_available(const struct host_event *event)
{
	struct perf_counter counters[MOST_COUNTERS] = { 0 };
	unsigned int count = 0;

	for (; count < MOST_COUNTERS && !perf_counter_open(&counters[count], event, 0, 0);
	     count++) {
		perf_counter_enable(&counters[count]);
		if (!perf_counter_poll(&counters[count], false))
			break;
	}
	for (unsigned int i = 0; i < MOST_COUNTERS; i++)
		perf_counter_close(&counters[i]);
	return count;
}

bool vpmu_host_survey_counters(unsigned int *present, unsigned int *available,
			       struct vpmu_error *error)
{
	/* No fixed counter can count these. */
	struct host_event branches = generic_event(VPMU_EVENT_BRANCHES);
	struct host_pmu host;

	if (!host_pmu_probe(&host, error))
		return false;
	*present = count_present(&branches);
	*available = count_available(&branches);
	return true;
}
