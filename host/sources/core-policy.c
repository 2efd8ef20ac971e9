// SPDX-License-Identifier: MIT
/* The SMT policies on a real host. */
#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "sources/config.h"
#include "sources/core-keeper.h"
#include "sources/error.h"

#define DEFAULT_SLICE_US 10000
#define MIN_SLICE_US 1000
#define MAX_SLICE_US 1000000

struct vpmu_smt {
	unsigned int quota;
	struct keeper *keeper; /* under exclusive */
	bool entered;
	void (*notice)(void *opaque, const char *line);
	void *opaque;
};

/* How many general counters each of the host's threads has. */
static unsigned int counters_in_cpuid(void)
{
	const unsigned int perfctr_core = 1U << 23;
	unsigned int eax, ebx, ecx, edx;

	if (__get_cpuid_count(0xa, 0, &eax, &ebx, &ecx, &edx) && eax & 0xff)
		return eax >> 8 & 0xff;
	if (__get_cpuid(0x80000022, &eax, &ebx, &ecx, &edx) && eax & 1)
		return ebx & 0xf;
	if (__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) && ecx & perfctr_core)
		return 6;
	return __get_cpuid(0, &eax, &ebx, &ecx, &edx) && ebx == signature_AMD_ebx ? 4 : 0;
}

static bool adopt_config(struct vpmu_smt_config *ours, const struct vpmu_smt_config *theirs,
			 struct vpmu_error *error)
{
	if (!host_adopt(ours, sizeof(*ours), theirs, "SMT", error))
		return false;
	if (!ours->slice_us)
		ours->slice_us = DEFAULT_SLICE_US;
	if (!ours->lock_directory)
		ours->lock_directory = "/run/lock";
	if (!ours->cpu_directory)
		ours->cpu_directory = "/sys/devices/system/cpu";

	if (!vpmu_smt_policy_name(ours->policy))
		return host_refuse(error, "unknown SMT policy %d", ours->policy);
	if (ours->policy == VPMU_SMT_PER_COUNTER)
		return host_refuse(
			error,
			"the host's kernel picks the counters, and applies the per-counter policy itself where the CPU needs it; use per-thread, split or exclusive");
	if (ours->slice_us < MIN_SLICE_US || ours->slice_us > MAX_SLICE_US)
		return host_refuse(error, "an SMT time slice must be from 1 ms to 1 s");
	if (ours->policy == VPMU_SMT_EXCLUSIVE &&
	    (ours->kick_signal <= 0 || ours->kick_signal > SIGRTMAX))
		return host_refuse(error, "the exclusive policy needs a kick signal");
	return true;
}

static bool enforce(struct vpmu_smt *smt, const struct vpmu_smt_config *config,
		    struct vpmu_error *error)
{
	struct topology topology;
	unsigned int counters;
	cpu_set_t cpus;

	if (config->policy == VPMU_SMT_PER_THREAD)
		return true;
	if (!read_affinity(0, &cpus, error) ||
	    !topology_read(&topology, config->cpu_directory, &cpus, error))
		return false;
	if (config->policy == VPMU_SMT_EXCLUSIVE) {
		smt->keeper = keeper_start(config, &topology, error);
		return smt->keeper;
	}

	counters = config->host_counters ? config->host_counters : counters_in_cpuid();
	smt->quota = vpmu_smt_split_share(counters, topology.most_threads);
	if (!smt->quota)
		return host_refuse(
			error,
			"the host's %u counters cannot be split among %u threads; use per-thread or exclusive",
			counters, topology.most_threads);
	return true;
}

struct vpmu_smt *vpmu_smt_new(const struct vpmu_smt_config *config, struct vpmu_error *error)
{
	struct vpmu_smt_config adopted;
	struct vpmu_smt *smt;

	if (!adopt_config(&adopted, config, error))
		return NULL;
	smt = calloc(1, sizeof(*smt));
	if (!smt) {
		host_refuse(error, "out of memory");
		return NULL;
	}
	smt->notice = adopted.notice;
	smt->opaque = adopted.opaque;
	if (enforce(smt, &adopted, error))
		return smt;
	free(smt);
	return NULL;
}

void vpmu_smt_free(struct vpmu_smt *smt)
{
	if (smt && smt->keeper)
		keeper_stop(smt->keeper);
	free(smt);
}

unsigned int vpmu_smt_quota(const struct vpmu_smt *smt)
{
	return smt ? smt->quota : 0;
}

bool vpmu_smt_enter(struct vpmu_smt *smt, bool counting)
{
	struct vpmu_error trouble;

	if (!smt || !smt->keeper || !counting)
		return true;
	smt->entered = gate_enter(keeper_gate(smt->keeper), &trouble);
	if (trouble.message[0] && smt->notice)
		smt->notice(smt->opaque, trouble.message);
	return smt->entered;
}

void vpmu_smt_leave(struct vpmu_smt *smt)
{
	int failure = errno;

	if (!smt || !smt->entered)
		return;
	smt->entered = false;
	gate_leave(keeper_gate(smt->keeper));
	errno = failure;
}
