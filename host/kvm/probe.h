/* SPDX-License-Identifier: MIT */
#ifndef KVM_PROBE_H
#define KVM_PROBE_H

#include "kvm/trap.h"

/* vpmu_kvm_probe(), which also finds out what the trap must know of the host. */
bool probe_host(int kvm_fd, enum int1_way *int1_way, struct vpmu_error *error);

#endif
