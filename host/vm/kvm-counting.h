/* SPDX-License-Identifier: MIT */
/* What a KVM guest can count on this host. */
#ifndef VM_KVM_COUNTING_H
#define VM_KVM_COUNTING_H

#include "vm/config.h"

/* A source like the one that QEMU will make, or NULL. What it has to say goes to any @notice. */
struct vpmu_host_source *trial_source(const struct vm_config *config, GString *notice);

/* Whether the source's counters may see only user mode. */
bool source_counts_only_user_mode(struct vpmu_host_source *source);

/* What a source would say as it began to count this, or NULL. */
char *source_caveat(const struct vm_config *config, const struct vpmu_selector *selector);

/* If the user has chosen nothing that needs a PMU of ours, and KVM's own would do better here. */
void fall_back_on_kvms_pmu(struct vm_config *config);

#endif
