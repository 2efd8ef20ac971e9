/* SPDX-License-Identifier: MIT */
/* The scheduler: which physical counter serves which request, and may the SMT sibling run too? */
#ifndef VPMU_SCHED_H
#define VPMU_SCHED_H

#include <vpmu/pmu.h>

/* How the threads of one core share its counters. Values are stable. */
enum vpmu_smt_policy {
	VPMU_SMT_PER_THREAD, /* each takes what it can get */
	VPMU_SMT_SPLIT, /* each has an equal part */
	VPMU_SMT_PER_COUNTER, /* a corrupting event keeps the siblings' same slot empty */
	VPMU_SMT_EXCLUSIVE, /* one at a time */
};

/* "per-thread", "split", "per-counter" or "exclusive"; NULL past the last policy. */
const char *vpmu_smt_policy_name(enum vpmu_smt_policy policy);
bool vpmu_smt_policy_find(const char *name, enum vpmu_smt_policy *policy, struct vpmu_error *error);

/* How many of @counters each of @threads siblings has under the split policy. */
unsigned int vpmu_smt_split_share(unsigned int counters, unsigned int threads);

#endif
