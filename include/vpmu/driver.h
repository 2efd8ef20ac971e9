/* SPDX-License-Identifier: MIT */
/*
 * The driver source: it counts on one core of a physical PMU that is like one of the models, and
 * whose registers the embedder can reach. It gets its counters from a scheduler, and extends them
 * to 64 bits with their interrupts.
 *
 * It drives p4 under the split policy, cell and the POWER models under the exclusive one, and
 * itanium2. Make one call at a time on a driver and its sources.
 */
#ifndef VPMU_DRIVER_H
#define VPMU_DRIVER_H

#include <vpmu/sched.h>

/*
 * A scheduler for a core of such a PMU, under that policy, for an embedder that programs the
 * counters itself. These are numbered as in the model. Returns NULL, and says why, on failure.
 */
struct vpmu_sched *vpmu_sched_for_model(const struct vpmu_model *model, unsigned int threads,
					struct vpmu_error *error);

struct vpmu_driver;

/* Grows only at the end. The callbacks must not call into the driver. */
struct vpmu_driver_config {
	uint32_t size; /* sizeof this struct in the embedder's build */
	uint32_t threads; /* of the core; 0 means 1 */
	const struct vpmu_model *model;

	/* Required. The accesses are to be made by that thread of the core. */
	void *opaque;
	uint64_t (*read)(void *opaque, unsigned int thread, enum vpmu_space space,
			 uint32_t address);
	void (*write)(void *opaque, unsigned int thread, enum vpmu_space space, uint32_t address,
		      uint64_t value);
	uint64_t (*now_ns)(void *opaque); /* the clock that its contexts' vCPUs use */

	/* Optional. One line for the user, when a counter first has to be a narrow one. */
	void (*notice)(void *opaque, const char *line);
};

/* The PMU must be in its reset state. Returns NULL, and says why, on failure. */
struct vpmu_driver *vpmu_driver_new(const struct vpmu_driver_config *config,
				    struct vpmu_error *error);
/* Stops the counters. Accepts NULL. */
void vpmu_driver_free(struct vpmu_driver *driver);

/* Each thread has a source, for these operations. NULL if there is no such thread. */
const struct vpmu_source_ops *vpmu_driver_ops(void);
void *vpmu_driver_source(struct vpmu_driver *driver, unsigned int thread);

/*
 * Handles an interrupt that the PMU sent to this thread, and calls back the deadlines that were
 * reached. A count comes out short if its counter wraps twice before this call.
 */
void vpmu_driver_interrupt(struct vpmu_driver *driver, unsigned int thread);

/*
 * Whether the thread has channels, but a sibling has the PMU. If it runs meanwhile, its events
 * go uncounted, and its contexts' readings show that. Any call on a source may change the answer.
 */
bool vpmu_driver_waits(const struct vpmu_driver *driver, unsigned int thread);

/* Hands the PMU to the thread that has waited longest, if any. Call it after each time slice. */
void vpmu_driver_next_turn(struct vpmu_driver *driver);

#endif
