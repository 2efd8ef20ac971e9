/* SPDX-License-Identifier: MIT */
/*
 * What the host's counters charge to a guest for things that it never ran. AMD's count each VMRUN
 * as its instruction and branch, and any may count the delivery of a fault as a branch.
 */
#ifndef VPMU_SOURCES_OFFSETS_H
#define VPMU_SOURCES_OFFSETS_H

#include "sources/host-pmu.h"

/* Of one of the host's events. The index is 1 if the guest was in user mode, and else 0. */
struct offsets {
	uint32_t entry[2]; /* for an entry into the guest */
	uint32_t fault[2]; /* for an RDPMC that KVM turns into a #GP, and the entry that this takes
			    */
};

/*
 * Measures them, once in a process, and fails if the counters do not see a guest. Call it within
 * host_pmu_enter(). If @kvm_fd is 0 it opens /dev/kvm, and without that has nothing to measure.
 */
bool offsets_measure(const struct host_pmu *host, int kvm_fd, struct vpmu_error *error);

struct offsets offsets_of(uint64_t events, uint32_t privilege);

#endif
