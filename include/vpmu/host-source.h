/* SPDX-License-Identifier: MIT */
/*
 * The sources for a vCPU that runs under KVM: the host's physical counters, through perf_event,
 * or the vCPU's running time. They are part of libvpmu-host.
 *
 * A source may be made and freed on any thread, and is otherwise used as a PMU is. The vCPU's
 * thread repeats:
 *
 *	vpmu_host_source_before_run();
 *	ioctl(vcpu, KVM_RUN);
 *	vpmu_host_source_after_run();
 *	handle the exit, with vpmu_host_source_credit() for an instruction that it completes
 *
 * When a deadline passes, the host kernel sends that thread the kick signal, and KVM_RUN fails
 * with EINTR. The signal must be unblocked and have a handler, which must set immediate_exit.
 * A kick may be spurious, and the signal may be one that the VMM also uses.
 */
#ifndef VPMU_HOST_SOURCE_H
#define VPMU_HOST_SOURCE_H

#include <vpmu/pmu.h>

struct vpmu_host_source;

enum vpmu_host_source_kind {
	VPMU_HOST_SOURCE_AUTO, /* perf; or the clock, if there are no counters or they are closed */
	VPMU_HOST_SOURCE_PERF,
	VPMU_HOST_SOURCE_CLOCK, /* cycles only, and only for Intel's models */
};

/* "auto", "perf" or "clock"; NULL past the last kind. */
const char *vpmu_host_source_name(enum vpmu_host_source_kind kind);

/* Grows only at the end. */
struct vpmu_host_source_config {
	uint32_t size; /* sizeof this struct in the embedder's build */
	enum vpmu_host_source_kind kind;
	const struct vpmu_model *model; /* the guest's, or NULL if only the host counts */

	/*
	 * What the guest may count, or NULL. Words separated by commas or colons amend the
	 * default, which is "all,-raw", from left to right: NAME allows and -NAME denies. A name
	 * is one of vpmu_event_name()'s, "all" for all of those, rNNN for a code that the model
	 * does not know, or "raw" for all such codes.
	 */
	const char *events;

	int kick_signal;
	uint32_t tsc_khz; /* the guest's, from KVM_GET_TSC_KHZ */
	uint32_t max_counters; /* physical ones in use at a time; 0 for as many as the host has */
	bool guest_may_nest; /* its CPUID offers SVM or VMX */

	/*
	 * Required. One line for the user, such as that an interrupt is late. A source says each
	 * thing once. Must not call into the source.
	 */
	void (*log)(void *opaque, const char *message);
	void *opaque;

	/*
	 * In place of log(), for a line that says that one of the guest's counts is short. The
	 * guest cannot tell, so its run must not end as a good one.
	 */
	void (*spoilt)(void *opaque, const char *message);

	/*
	 * /dev/kvm, which the source opens for itself if this is 0; and the vCPU, without which
	 * AMD's counts are 1 too high for each exit but those that get a credit.
	 */
	int kvm_fd, vcpu_fd;
};

/* Returns NULL, with the cause and the cure in @error, if this host cannot give that source. */
struct vpmu_host_source *vpmu_host_source_new(const struct vpmu_host_source_config *config,
					      struct vpmu_error *error);
/* Free the PMU that uses it first. */
void vpmu_host_source_free(struct vpmu_host_source *source);

/* The operations whose first argument is a host source. */
const struct vpmu_source_ops *vpmu_host_source_ops(void);
/* The same for contexts and the monitor. Their channels give way when the guest needs a counter. */
const struct vpmu_source_ops *vpmu_host_source_observer_ops(void);

/* Never VPMU_HOST_SOURCE_AUTO. */
enum vpmu_host_source_kind vpmu_host_source_kind(const struct vpmu_host_source *source);

/* VPMU_IN_USER, and VPMU_IN_KERNEL unless perf_event_paranoid keeps that from this process. */
uint32_t vpmu_host_source_privileges(const struct vpmu_host_source *source);

/* Whether a channel is open, or a physical counter still runs for one that was. */
bool vpmu_host_source_in_use(const struct vpmu_host_source *source);

/*
 * Brings the host's events and timers into line with the channels, and calls nobody back. The
 * first call ties the source to the calling thread, and until then nothing counts. On a hybrid
 * CPU, the perf source narrows that thread's affinity to one kind of core.
 */
void vpmu_host_source_before_run(struct vpmu_host_source *source);

/* Calls back the channels whose deadlines have passed, so the PMU may interrupt. Keeps errno. */
void vpmu_host_source_after_run(struct vpmu_host_source *source);

/*
 * Counts one instruction that the VMM carried out for the guest, which no physical counter saw
 * retire. Call it after the access, unless that faulted. @privilege is VPMU_IN_USER or
 * VPMU_IN_KERNEL. Calls back as vpmu_host_source_after_run() does.
 */
void vpmu_host_source_credit(struct vpmu_host_source *source, uint32_t privilege);

/* Takes off what the host counted for the #GP of an RDPMC. Call it before answering that. */
void vpmu_host_source_discount_fault(struct vpmu_host_source *source, uint32_t privilege);

/* The model that is nearest to the host's own PMU, or NULL. */
const struct vpmu_model *vpmu_host_model(void);

/*
 * Counts the general counters of the CPU that the calling thread runs on, and how many of them
 * the host has not pinned for itself. Fails as making a perf source does.
 */
bool vpmu_host_survey_counters(unsigned int *present, unsigned int *available,
			       struct vpmu_error *error);

/* Whether that CPU has counters free for all of these at once. Some events fit only one. */
bool vpmu_host_counts_together(const struct vpmu_selector *selectors, unsigned int count);

#endif
