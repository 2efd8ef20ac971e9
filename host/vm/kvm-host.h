/* SPDX-License-Identifier: MIT */
/* What this host's KVM can do. */
#ifndef VM_KVM_HOST_H
#define VM_KVM_HOST_H

#include <glib.h>
#include <stdbool.h>

/* Their errors say why not, and how to mend it. The others need the first to have passed. */
bool check_kvm_access(GError **error);
bool check_kvm_for_linux(GError **error);
bool check_kvm_for_our_pmus(GError **error);
bool check_kvms_own_pmu(GError **error);

#endif
