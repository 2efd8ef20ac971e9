/* SPDX-License-Identifier: MIT */
/*
 * Gives the vCPUs of an x86 KVM guest a PMU. In libvpmu-host. host/kvm/example/ has a whole VMM,
 * and Documentation/embedding/kvm.md says what the guest sees.
 *
 * For the VM, before it has vCPUs:	vpmu_kvm_new(), vpmu_kvm_set_msr_filter()
 * On each vCPU's thread:		vpmu_kvm_vcpu_new(), vpmu_kvm_amend_cpuid(), and then
 *
 *	for (;;) {
 *		vpmu_kvm_before_run(vcpu);
 *		ret = ioctl(fd, KVM_RUN, 0);
 *		run->immediate_exit = 0;
 *		vpmu_kvm_after_run(vcpu);
 *		if (ret == 0 && vpmu_kvm_handle_exit(vcpu) == VPMU_KVM_UNCLAIMED)
 *			... the VMM's own exits ...
 *	}
 *
 * The local APICs must be KVM's own. The front end owns KVM_SET_GUEST_DEBUG, so the VMM must
 * not use it. It changes the general registers through kvm_run, which the next KVM_RUN takes up.
 */
#ifndef VPMU_KVM_H
#define VPMU_KVM_H

#include <linux/kvm.h>
#include <vpmu/host-source.h>
#include <vpmu/smt.h>

struct vpmu_kvm;
struct vpmu_kvm_vcpu;

/*
 * Runs a tiny guest to see that this kernel lets us answer RDPMC. If it does not, returns false
 * with the cause and the cure. @kvm_fd is /dev/kvm.
 */
bool vpmu_kvm_probe(int kvm_fd, struct vpmu_error *error);
/* The same for the instructions that Linux needs, which a KVM in software may lack. */
bool vpmu_kvm_probe_for_linux(int kvm_fd, struct vpmu_error *error);

/*
 * Probes, turns off KVM's own PMU, and has filtered MSRs exit to user space. A VMM that sets
 * KVM_CAP_X86_USER_SPACE_MSR itself must do so afterwards, and keep KVM_MSR_EXIT_REASON_FILTER.
 * Returns NULL on failure. The descriptors remain the caller's.
 *
 * With no @model it does none of that, and its vCPUs have only a source, for the host to count
 * with.
 */
struct vpmu_kvm *vpmu_kvm_new(int kvm_fd, int vm_fd, const struct vpmu_model *model,
			      struct vpmu_error *error);
/* Free its vCPUs first. */
void vpmu_kvm_free(struct vpmu_kvm *vm);

/* Of a filter's KVM_MSR_FILTER_MAX_RANGES, the front end needs this many. */
#define VPMU_KVM_FILTER_RANGES 3

/*
 * Use this in place of KVM_X86_SET_MSR_FILTER, at least once. It installs @own, the VMM's filter
 * or NULL, along with the PMU's. Fails if @own leaves too few ranges, or allows one of our MSRs.
 */
bool vpmu_kvm_set_msr_filter(const struct vpmu_kvm *vm, const struct kvm_msr_filter *own,
			     struct vpmu_error *error);

/* Grows only at the end. Zero and NULL select the defaults. No callback may call back in. */
struct vpmu_kvm_vcpu_config {
	uint32_t size; /* sizeof this struct in the embedder's build */
	uint32_t threads_per_core;
	int fd;

	/*
	 * Required. Sent to the vCPU's thread to get it out of KVM_RUN. It must be unblocked
	 * there, with a handler that sets immediate_exit. The VMM may also use it for that.
	 */
	int kick_signal;
	struct kvm_run *run;

	enum vpmu_host_source_kind source;
	enum vpmu_smt_policy smt_policy;
	const char *events; /* as in struct vpmu_host_source_config */
	const char *smt_lock_directory; /* as in struct vpmu_smt_config */

	void *opaque; /* the callbacks' first argument */

	/*
	 * Required. Reads guest-physical memory, never across a 4 KiB boundary. The guest chooses
	 * the address: return false for anything but RAM and ROM.
	 */
	bool (*read_memory)(void *opaque, uint64_t address, void *data, size_t size);

	/* Required. One line for the user. */
	void (*log)(void *opaque, const char *line);

	/* Optional, as in struct vpmu_config. */
	void (*absent_event)(void *opaque, const char *event);

	/*
	 * Optional. One line that says how the guest has been misled, by a short count or by a
	 * watchpoint that did not fire. The guest may go on, but its run must not end as a good
	 * one. Without this the line goes to log(), and the next exit is VPMU_KVM_FAILED.
	 */
	void (*spoilt)(void *opaque, const char *line);
};

/* Set the vCPU's TSC frequency first. Returns NULL on failure. */
struct vpmu_kvm_vcpu *vpmu_kvm_vcpu_new(const struct vpmu_kvm *vm,
					const struct vpmu_kvm_vcpu_config *config,
					struct vpmu_error *error);
void vpmu_kvm_vcpu_free(struct vpmu_kvm_vcpu *vcpu);

/* For quirks, reset and saved state. Another thread may use it while the vCPU is stopped. */
struct vpmu *vpmu_kvm_pmu(const struct vpmu_kvm_vcpu *vcpu);

/* For contexts and the monitor. The second is for the vCPU's thread, outside KVM_RUN. */
struct vpmu_host_source *vpmu_kvm_source(const struct vpmu_kvm_vcpu *vcpu);
struct vpmu_x86_registers;
bool vpmu_kvm_registers(struct vpmu_kvm_vcpu *vcpu, struct vpmu_x86_registers *registers);

/*
 * Call it once the vCPU has stopped, and before the VMM fetches any of its state to save it. It
 * raises the interrupt of a last overflow, which would otherwise be lost.
 */
void vpmu_kvm_settle(struct vpmu_kvm_vcpu *vcpu);

/* Call it, with the vCPU stopped, when the VMM resets the vCPU or loads its state. */
void vpmu_kvm_restart(struct vpmu_kvm_vcpu *vcpu);

/*
 * Edits a table for KVM_SET_CPUID2, which has room for @capacity entries. It describes the PMU,
 * and hides what the RDPMC trap cannot work with: VMX, SVM, CET and FRED. It also hides
 * bus-lock detection if the PMU has DEBUGCTL, and hypercalls if the vendor is not the host's.
 * Returns false if the PMU's leaf does not fit.
 */
bool vpmu_kvm_amend_cpuid(const struct vpmu_kvm_vcpu *vcpu, struct kvm_cpuid2 *table,
			  uint32_t capacity);

/*
 * Call these around every KVM_RUN, after any change to the vCPU's registers, and with no lock that
 * others need. The first may wait for a core under the exclusive policy; if it gets none, it sets
 * immediate_exit. The second may raise the PMU's interrupt, and preserves errno.
 */
void vpmu_kvm_before_run(struct vpmu_kvm_vcpu *vcpu);
void vpmu_kvm_after_run(struct vpmu_kvm_vcpu *vcpu);

enum vpmu_kvm_exit {
	VPMU_KVM_HANDLED, /* run the vCPU again */
	VPMU_KVM_UNCLAIMED, /* not the PMU's: the VMM handles it */
	VPMU_KVM_FAILED, /* the log says why: stop the guest */
};

/* Offer it every exit of a KVM_RUN that succeeded. */
enum vpmu_kvm_exit vpmu_kvm_handle_exit(struct vpmu_kvm_vcpu *vcpu);

#endif
