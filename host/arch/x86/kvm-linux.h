/* SPDX-License-Identifier: MIT */
/* Finds out, with a tiny guest, whether this host's KVM can do what Linux does as it boots. */
#ifndef ARCH_X86_KVM_LINUX_H
#define ARCH_X86_KVM_LINUX_H

#include <glib.h>
#include <stdbool.h>

bool x86_check_kvm_for_linux(GError **error);

#endif
