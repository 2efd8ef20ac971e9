/* SPDX-License-Identifier: MIT */
/* What the driver source shares with the backends, which know one family's registers each. */
#ifndef VPMU_DRIVER_BACKEND_H
#define VPMU_DRIVER_BACKEND_H

#include <vpmu/driver.h>

#include "core/model.h"

#define NO_COUNTER (-1)
#define MAX_ROUTES 16

struct channel {
	struct vpmu_selector selector; /* with no events if the channel is free */
	vpmu_deadline_fn *due;
	void *cookie;
	uint64_t deadline;
	bool armed;

	/* While it has a counter, its total is @base plus that counter's value. */
	uint64_t base;
	int counter;
	unsigned int width;
	uint64_t code;
	uint64_t first_value; /* for the backend to load */
};

struct thread {
	struct vpmu_driver *driver;
	unsigned int number;
	struct vpmu_sched_client *client;
	struct channel channels[MAX_COUNTERS];
	uint32_t open; /* channels, one bit each */
	bool running; /* they all have counters, and those are not stopped */
	uint64_t waited_ns, waiting_since_ns;
	bool waiting;
};

#define for_each_channel(index, thread) for_each_bit(index, (thread)->open)

struct description {
	struct vpmu_physical_pmu pmu;
	struct vpmu_physical_counter counters[MAX_COUNTERS];
	struct vpmu_physical_route routes[MAX_ROUTES];
};

struct backend {
	unsigned int most_threads;
	enum vpmu_smt_policy policy;

	/* Whether a thread can count this code of the model's on that counter. */
	bool (*can_count)(unsigned int thread, unsigned int counter, uint64_t code);
	/* Optional. Adds what the counters' events and widths do not say. */
	void (*describe)(const struct vpmu_model *model, struct description *description);
	/*
	 * Optional. Returns 0 or a negative errno for a new channel, in place of the usual rule:
	 * any of user and kernel, and not the siblings.
	 */
	int (*admit)(const struct thread *thread, const struct vpmu_selector *selector);

	/* Programs, loads and starts the channels' counters. */
	void (*start)(const struct thread *thread);
	/* Leaves their values and their overflows to be read. */
	void (*stop)(const struct thread *thread);
	/* Bits above the channel's width may hold anything. */
	uint64_t (*read)(const struct thread *thread, const struct channel *channel);
	/* Returns the counters that wrapped since the last call, and lets them run on. */
	uint32_t (*take_overflows)(const struct thread *thread);
};

struct vpmu_driver {
	struct vpmu_driver_config config;
	const struct backend *backend;
	struct description description;
	struct vpmu_sched *sched;
	bool noticed;
	struct thread threads[VPMU_SCHED_MAX_THREADS];
};

static inline uint64_t get(const struct thread *thread, enum vpmu_space space, uint32_t address)
{
	const struct vpmu_driver_config *config = &thread->driver->config;

	return config->read(config->opaque, thread->number, space, address);
}

static inline void put(const struct thread *thread, enum vpmu_space space, uint32_t address,
		       uint64_t value)
{
	const struct vpmu_driver_config *config = &thread->driver->config;

	config->write(config->opaque, thread->number, space, address, value);
}

#endif
