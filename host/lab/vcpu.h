/* SPDX-License-Identifier: MIT */
/* A vCPU with no guest: a PMU, the events that it is told of, and an LVTPC. */
#ifndef LAB_VCPU_H
#define LAB_VCPU_H

#include <vpmu/recording.h>
#include <vpmu/tally.h>

#include "lab/memory.h"

struct vcpu {
	const struct vpmu_model *model;
	struct vpmu_tally *tally;
	struct vpmu *pmu;
	uint64_t lvtpc;
	struct memory memory;
	struct vcpu *sibling; /* that shares its registers, or NULL */

	/* Totals, which nothing resets. */
	uint64_t instructions;
	uint64_t user_instructions;
	uint64_t delivered;
	uint64_t lost; /* interrupts that found LVTPC masked */

	char *absent_event; /* the latest, for whoever takes and frees it */
};

/* The quirks must have been checked. */
struct vcpu *vcpu_new(const struct vpmu_model *model, unsigned int thread, unsigned int threads,
		      const GPtrArray *quirks, bool records, enum costs costs);
void vcpu_free(struct vcpu *vcpu);

enum vpmu_access vcpu_read(struct vcpu *vcpu, struct location reg, uint64_t *value);
enum vpmu_access vcpu_write(struct vcpu *vcpu, struct location reg, uint64_t value);

/* Makes some of the events happen, and none past an overflow. Returns how many. */
uint64_t vcpu_retire_some(struct vcpu *vcpu, const struct term *term);
/* The events happen all at once. */
void vcpu_add_events(struct vcpu *vcpu, const struct term *terms, unsigned int count);

/* Offers the statement's branch to the trace buffer, but does not retire it. */
bool vcpu_trace_branch(struct vcpu *vcpu, const struct statement *s, GError **error);

bool vcpu_load(struct vcpu *vcpu, const char *hex, GError **error);

#endif
