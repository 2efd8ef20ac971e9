/* SPDX-License-Identifier: MIT */
/* `vpmu list events`. Fidelities are those of an emulated guest, with or without a core. */
#ifndef CLI_LIST_EVENTS_H
#define CLI_LIST_EVENTS_H

#include "events/events.h"

void list_events(const struct vpmu_model *model, bool has_core);

/* With no names, all of the model's. */
void describe_events(const struct vpmu_model *model, bool has_core, GPtrArray *names,
		     uint32_t privilege);

#endif
