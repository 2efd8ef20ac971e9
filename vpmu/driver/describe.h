/* SPDX-License-Identifier: MIT */
/* Describes a model to the scheduler as a physical PMU, from the model's own tables. */
#ifndef VPMU_DRIVER_DESCRIBE_H
#define VPMU_DRIVER_DESCRIBE_H

#include "driver/backend.h"

const struct backend *find_backend(const struct vpmu_model *model, unsigned int threads,
				   struct vpmu_error *error);
struct vpmu_sched *describe_and_schedule(const struct backend *backend,
					 const struct vpmu_model *model, unsigned int threads,
					 struct description *description, struct vpmu_error *error);
/* The model's first code for just these events on that counter, or NULL. */
const struct vpmu_event_info *find_code(const struct backend *backend,
					const struct vpmu_model *model, unsigned int thread,
					unsigned int counter, uint64_t events);

#endif
