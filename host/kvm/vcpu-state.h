/* SPDX-License-Identifier: MIT */
#ifndef KVM_VCPU_STATE_H
#define KVM_VCPU_STATE_H

#include "kvm/exit-order.h"
#include "kvm/trap.h"
#include "kvm/vm.h"
#include "sources/kick-timer.h"

#define REMEMBERED_WRITES 64

struct vpmu_kvm_vcpu {
	const struct vpmu_kvm *vm;
	struct guest guest;
	struct trap trap;
	struct vpmu_smt *smt;
	struct vpmu_host_source *source;
	struct vpmu *pmu;

	bool restarted; /* since the last run */
	bool accessed; /* by the guest, since the last restart */
	bool kick_in_doubt; /* the VMM clears immediate_exit late, and may wipe one out */
	bool pmi_held, pmi_timer_runs;
	struct kick_timer pmi_timer;
	struct exit_order order;
	long idt_checked_ns; /* the coarse clock's fraction of a second */
	struct {
		uint32_t msr;
		uint64_t value;
	} written[REMEMBERED_WRITES];
};

#endif
