/* SPDX-License-Identifier: MIT */
/*
 * One vCPU's PMU: a model's registers over a source's events.
 *
 * A PMU belongs to its vCPU's thread. Another thread may use it only while that one is stopped.
 * Separate PMUs need no locking, even on one core, but see <vpmu/shared.h> for p4 and cell.
 */
#ifndef VPMU_PMU_H
#define VPMU_PMU_H

#include <vpmu/model.h>
#include <vpmu/source.h>

struct vpmu;
struct vpmu_recorder;

/* Why a call returned false: one line of printable ASCII. A caller may pass NULL for it. */
struct vpmu_error {
	char message[256];
};

/* Grows only at the end. The callbacks must not call into the PMU. */
struct vpmu_config {
	uint32_t size; /* sizeof this struct in the embedder's build */
	uint32_t threads_per_core; /* 0 means 1 */
	const struct vpmu_model *model;

	/* These two must outlive the PMU. */
	const struct vpmu_source_ops *source_ops;
	void *source;

	void *opaque; /* the callbacks' first argument */

	/* Required. On x86, deliver it through LVTPC: see vpmu_x86_masks_lvtpc(). For POWER see
	 * power.h. */
	void (*interrupt)(void *opaque);

	/*
	 * Optional. The guest enabled a counter that will count 0. @event says which event, in
	 * printable ASCII: rNNN, and in brackets any name that the model has for that code. A guest
	 * can cause any number of these calls.
	 */
	void (*absent_event)(void *opaque, const char *event);

	/* For a model whose registers the threads of a core share: see <vpmu/shared.h>. */
	void (*request_meeting)(void *opaque);
	uint32_t thread; /* its number in the core */

	/* Optional. The guest has spoilt a count. @line is a constant, and may come again. */
	void (*warn)(void *opaque, const char *line);

	/* Optional. Gives PEBS, BTS and LBRs to a model with them: see <vpmu/recording.h>. */
	const struct vpmu_recorder *recorder;
};

/*
 * Makes a PMU in its reset state. Returns 0, -EINVAL for a bad @config, or -ENOMEM. It has its
 * model's counter of slots and top-down metrics only if the source can count slots by now.
 */
int vpmu_new(const struct vpmu_config *config, struct vpmu **pmu);
void vpmu_free(struct vpmu *pmu);

/*
 * Puts a new PMU on the same core as @sibling, whose vCPU may be running. Calls for one core must
 * not overlap. Either PMU may be freed first. Fails if their models differ and one has shared
 * registers, or if those have a thread of this number already.
 */
bool vpmu_join_core(struct vpmu *pmu, struct vpmu *sibling);

/* A power-on or system reset. An x86 INIT is not one. */
void vpmu_reset(struct vpmu *pmu);

enum vpmu_access {
	VPMU_ACCESS_OK,
	VPMU_ACCESS_FAULT, /* nothing changed; on x86, raise #GP(0) */
	VPMU_ACCESS_UNCLAIMED, /* not a PMU register: the embedder handles it */
	VPMU_ACCESS_NEEDS_MEETING, /* nothing changed: see <vpmu/shared.h> */
};

/* Whether an access would be anything but unclaimed. */
bool vpmu_claims(const struct vpmu *pmu, enum vpmu_space space, uint32_t address);

/*
 * A guest's access, with all its rules and side effects. The source must have seen the events
 * of the instructions before it. The accessing instruction itself retires afterwards.
 */
enum vpmu_access vpmu_guest_read(struct vpmu *pmu, enum vpmu_space space, uint32_t address,
				 uint64_t *value);
enum vpmu_access vpmu_guest_write(struct vpmu *pmu, enum vpmu_space space, uint32_t address,
				  uint64_t value);

/*
 * A debugger's write: the register then reads as @value, be it read-only or sign-extending for
 * the guest. Faults if the register cannot hold that value.
 */
enum vpmu_access vpmu_host_write(struct vpmu *pmu, enum vpmu_space space, uint32_t address,
				 uint64_t value);

#endif
