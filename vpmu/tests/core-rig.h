/* SPDX-License-Identifier: MIT */
/* The threads of one core, and a context that counts on their PMU through the driver source. */
#ifndef VPMU_TESTS_CORE_RIG_H
#define VPMU_TESTS_CORE_RIG_H

#include <vpmu/context.h>
#include <vpmu/driver.h>

#include "rig.h"

struct core_thread {
	struct rig rig; /* first, since the callbacks get its address */
	bool wants_meeting;
	uint64_t handled; /* of its interrupts */
	struct vpmu_machine *machine;
	struct vpmu_cpu *cpu;
	struct vpmu_context *context;
	uint64_t samples;
};

struct core {
	unsigned int count;
	struct core_thread threads[2];
	uint64_t meetings;

	struct vpmu_driver *driver;
	uint64_t now_ns;
	unsigned int notices;
};

/* These abort where they cannot do as asked. With @meetings, they hold those that are needed. */
void core_start(struct core *core, const char *model, unsigned int threads, bool meetings);
void core_stop(struct core *core);
uint64_t core_read(struct core *core, unsigned int thread, enum vpmu_space space, uint32_t address);
enum vpmu_access core_write(struct core *core, unsigned int thread, enum vpmu_space space,
			    uint32_t address, uint64_t value);
/* Stops at every deadline, and has any driver handle each interrupt at once. */
void core_retire(struct core *core, unsigned int thread, uint32_t place, enum vpmu_event event,
		 uint64_t count);

/* As core_start(), with a driver. Each thread is a machine of its own, with an empty context. */
void core_start_driven(struct core *core, const char *model, unsigned int threads,
		       enum vpmu_context_mode mode);
/* Has PMC @number count these events, with this filter's privileges, for the like PMD. */
void core_program(struct core *core, unsigned int thread, unsigned int number, uint64_t events,
		  uint32_t filter);
void core_measure(struct core *core, unsigned int thread);
/* Returns false if the context has failed. */
bool core_reading(struct core *core, unsigned int thread, unsigned int number,
		  struct vpmu_reading *reading);
uint64_t core_count(struct core *core, unsigned int thread, unsigned int number);

#endif
