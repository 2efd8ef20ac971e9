/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The PMU that a guest sees, as a part of a QEMU machine, for any target. */
#ifndef VPMU_GUEST_PMU_H
#define VPMU_GUEST_PMU_H

#include "pmu-trace.h"

#include <vpmu/recording.h>

/* QEMU's status after a "vpmu: " line that says why it ends. */
#define EXIT_VPMU_FAILED 125

typedef struct GuestPMU {
	/* The target fills these in. */
	CPUState *cpu;
	bool strict_events;
	const char *quirks; /* NAME+NAME, or NULL */
	const char *trace_path; /* or NULL */
	void (*interrupt)(struct GuestPMU *guest); /* called with the BQL */
	void (*restored)(struct GuestPMU *guest); /* optional: after a reset or a load */
	const struct vpmu_recorder *recorder; /* optional */

	/* The target's own: its interrupt controller's register, as the trace last showed it. */
	uint32_t traced_route;
	bool cpuid_faults; /* on x86, outside ring 0 */
	struct {
		uint32_t wanted; /* as vpmu_recording() last said */
		int bts_channel;
		bool bts_due, in_branches;
	} recording;
	struct {
		bool running;
		int channel;
		uint64_t base;
	} free_counters[VPMU_EVENT_REF_CYCLES + 1]; /* by event */

	const struct vpmu_model *model;
	struct vpmu *pmu;
	struct vpmu_kvm_vcpu *kvm; /* which then owns the PMU; NULL under TCG */
	PMUTrace *trace; /* NULL while there is none */
	struct GuestPMU *partner; /* that shares its registers, or NULL; under the BQL */
	VMChangeStateEntry *stop_handler;
	QLIST_ENTRY(GuestPMU) link;
} GuestPMU;

/* Lists the models and exits if @name is "help". */
const struct vpmu_model *guest_pmu_find_model(const char *name, Error **errp);

/* A PMU's callback, whose first argument is a GuestPMU. */
void guest_pmu_name_absent_event(void *opaque, const char *event);

/* Makes guest->pmu a part of the machine, with its quirks, reset and saved state. */
bool guest_pmu_attach(GuestPMU *guest, const struct vpmu_model *model, unsigned int threads,
		      Error **errp);
void guest_pmu_detach(GuestPMU *guest);

/* Under TCG, these also make and free the PMU. They need the vCPU's counting to be set up. */
bool guest_pmu_realize(GuestPMU *guest, const struct vpmu_model *model, unsigned int threads,
		       Error **errp);
void guest_pmu_unrealize(GuestPMU *guest);

void guest_pmu_register_state(GuestPMU *guest);
void guest_pmu_unregister_state(GuestPMU *guest);

/* From the helper of an instruction with this @cost, which ends its block. */
enum vpmu_access guest_pmu_read(GuestPMU *guest, const struct vpmu_cost *cost,
				enum vpmu_space space, uint32_t address, uint64_t *value);
enum vpmu_access guest_pmu_write(GuestPMU *guest, const struct vpmu_cost *cost,
				 enum vpmu_space space, uint32_t address, uint64_t value);

/*
 * Repeats an access that needs a meeting. Unless the other vCPUs are stopped, it does not return:
 * the instruction then starts again without them.
 */
enum vpmu_access guest_pmu_access_in_meeting(GuestPMU *guest, const struct vpmu_cost *cost,
					     enum vpmu_space space, uint32_t address,
					     uint64_t *value, bool write, uintptr_t retaddr);
/* A PMU's callback, whose argument is a GuestPMU. */
void guest_pmu_request_meeting(void *opaque);
/* With the BQL, while no vCPU runs. */
void guest_pmu_meet(GuestPMU *guest);

#endif
