/* SPDX-License-Identifier: MIT */
/* Checks each sample, mapping and file that the monitor sends, and passes it on to the profile. */
#ifndef MEASURE_SAMPLING_DATA_H
#define MEASURE_SAMPLING_DATA_H

#include "measure/sampling-state.h"

/* For struct control's on_data, with a struct sampling. */
bool sampling_take_data(void *opaque, enum control_type type, const void *payload, size_t size);

void sampling_add_maps(struct sampling *sampling, uint32_t pid, GArray *maps);
/* @lost is the number since the start. */
void sampling_note_losses(struct sampling *sampling, uint64_t lost);

#endif
