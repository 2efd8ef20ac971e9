/* SPDX-License-Identifier: MIT */
/*
 * Holds one vCPU to an SMT policy on a real host, whose kernel picks the physical counters.
 * In libvpmu-host.
 *
 * The VMM hands the quota to the source, and brackets each run of the guest:
 *
 *	if (vpmu_smt_enter(smt, vpmu_host_source_in_use(source))) {
 *		ret = ioctl(vcpu, KVM_RUN, 0);
 *		vpmu_smt_leave(smt);
 *	} else {
 *		... as after a KVM_RUN that failed with EINTR ...
 *	}
 *
 * Make every call on the vCPU's thread; another may free it once that has left the guest for good.
 * The calls that take a struct vpmu_smt also accept NULL, which restricts nothing.
 */
#ifndef VPMU_SMT_H
#define VPMU_SMT_H

#include <vpmu/sched.h>

struct vpmu_smt;

/* Grows only at the end. Zero and NULL select the defaults. */
struct vpmu_smt_config {
	uint32_t size; /* sizeof this struct in the embedder's build */
	enum vpmu_smt_policy policy; /* not per-counter, which only the host's kernel can apply */

	/*
	 * Required for exclusive. Sent to the vCPU's thread when its turn ends while it is
	 * between enter and leave, and again until it leaves. It must make KVM_RUN return.
	 */
	int kick_signal;
	uint32_t slice_us; /* the length of a turn, from 1 ms to 1 s; 10 ms */

	/* Exclusion holds among all who name the same one. Only read access is needed. */
	const char *lock_directory; /* /run/lock */

	const char *cpu_directory; /* /sys/devices/system/cpu */
	uint32_t host_counters; /* a thread's general counters; from CPUID */

	/* Optional. One line for the user, from inside vpmu_smt_enter(): why the vCPU is stuck. */
	void (*notice)(void *opaque, const char *line);
	void *opaque;
};

/* Returns NULL, and says why, if the policy cannot be enforced. Exclusive starts a thread. */
struct vpmu_smt *vpmu_smt_new(const struct vpmu_smt_config *config, struct vpmu_error *error);
void vpmu_smt_free(struct vpmu_smt *smt);

/* For the source's max_counters: 0, which is no limit, unless the policy is split. */
unsigned int vpmu_smt_quota(const struct vpmu_smt *smt);

/*
 * Returns whether the guest may run. Under exclusive, a vCPU that is @counting needs a core to
 * itself, and its thread's affinity is narrowed to that core. The call waits for one, but returns
 * false after 10 ms or a signal, keeping its place in the queue: hold no lock that others need.
 *
 * A turn outlasts vpmu_smt_leave(), so that an exit costs no system call. It ends by itself if
 * the VMM pauses or blocks.
 */
bool vpmu_smt_enter(struct vpmu_smt *smt, bool counting);

/* Preserves errno. Does nothing unless the last vpmu_smt_enter() returned true. */
void vpmu_smt_leave(struct vpmu_smt *smt);

#endif
