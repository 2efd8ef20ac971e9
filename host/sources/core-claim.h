/* SPDX-License-Identifier: MIT */
/* A position in the queue for a core, and then the core itself, among all the host's processes. */
#ifndef VPMU_SOURCES_CORE_CLAIM_H
#define VPMU_SOURCES_CORE_CLAIM_H

#include <vpmu/pmu.h>

/* No call blocks. Where the kernel refuses one, the core seems to be somebody else's. */
struct claim {
	int directory;
	unsigned int core;
	int64_t ticket; /* later comers have higher ones */
};

#define NO_TICKET (-1)

bool claim_open(struct claim *claim, const char *directory, struct vpmu_error *error);
void claim_close(struct claim *claim);

/* Gives up any core or position, and joins the back of a core's queue. */
void claim_queue(struct claim *claim, unsigned int core);
void claim_release(struct claim *claim);

/* The ticket of the other claim that has the core, or NO_TICKET. */
int64_t claim_owner(const struct claim *claim);

/* An owner keeps its position in the queue, and so counts here. */
unsigned int claim_count_ahead(const struct claim *claim);
bool claim_anyone_behind(const struct claim *claim);

/* Takes the core unless another claim has it or is just taking it. Ignores the queue. */
bool claim_take(struct claim *claim);

/* Takes a core that nobody has or waits for. Has no position in any queue if it fails. */
bool claim_take_idle(struct claim *claim, unsigned int core);

#endif
