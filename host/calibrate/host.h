/* SPDX-License-Identifier: MIT */
/* What the folder of the host's architecture provides. */
#ifndef CALIBRATE_HOST_H
#define CALIBRATE_HOST_H

#include "calibrate/experiment.h"

void host_describe_cpu(struct host_cpu *cpu);
/* Returns false, with errno set, if generated code may not run. */
bool host_make_yardsticks(struct bench *bench, struct yardsticks *yardsticks);
/* Tables of experiments. NULL ends the list. */
extern const struct experiment *const host_experiments[];

#endif
