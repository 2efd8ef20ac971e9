/* SPDX-License-Identifier: MIT */
/* How to ask the patched QEMU for its vCPUs' registers, which it prints on stderr. */
#ifndef VPMU_VCPU_REPORT_H
#define VPMU_VCPU_REPORT_H

/* QEMU has no other use for it, and it does no harm before QEMU listens. */
#define VCPU_REPORT_SIGNAL SIGURG
/* How long the vCPUs have to answer, all together. */
#define VCPU_REPORT_SECONDS 3
#define VCPU_REPORT_END "vpmu: end of the vCPUs' registers"

#endif
