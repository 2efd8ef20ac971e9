// SPDX-License-Identifier: MIT
#include <vpmu/sched.h>

#include "core/error.h"
#include "core/util.h"

static const char *const names[] = {
	[VPMU_SMT_PER_THREAD] = "per-thread",
	[VPMU_SMT_SPLIT] = "split",
	[VPMU_SMT_PER_COUNTER] = "per-counter",
	[VPMU_SMT_EXCLUSIVE] = "exclusive",
};

const char *vpmu_smt_policy_name(enum vpmu_smt_policy policy)
{
	return (size_t)policy < ARRAY_SIZE(names) ? names[policy] : NULL;
}

bool vpmu_smt_policy_find(const char *name, enum vpmu_smt_policy *policy, struct vpmu_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (same_name(name, names[i])) {
			*policy = (enum vpmu_smt_policy)i;
			return true;
		}
	}
	return refuse(error, "unknown SMT policy '%.64s': use per-thread, split or exclusive",
		      name);
}

unsigned int vpmu_smt_split_share(unsigned int counters, unsigned int threads)
{
	return threads ? counters / threads : counters;
}
