/* SPDX-License-Identifier: MIT */
/* The branch predictor. */
#ifndef VPMU_UARCH_PREDICTOR_H
#define VPMU_UARCH_PREDICTOR_H

#include "uarch/geometry.h"

struct predictor;

/* Returns NULL when out of memory. */
struct predictor *predictor_new(const struct vpmu_geometry *geometry);
void predictor_free(struct predictor *p);
void predictor_flush(struct predictor *p);
void predictor_run(struct predictor *p, struct vpmu_branch *branches, size_t count,
		   uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS]);

#endif
