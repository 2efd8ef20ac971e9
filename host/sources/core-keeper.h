/* SPDX-License-Identifier: MIT */
/*
 * A thread that takes turns at the host's cores for one vCPU. Being a thread of its own, it
 * passes a core on even while the vCPU is halted, paused or blocked in its VMM.
 */
#ifndef VPMU_SOURCES_CORE_KEEPER_H
#define VPMU_SOURCES_CORE_KEEPER_H

#include "sources/core-gate.h"
#include "sources/core-topology.h"

struct keeper;

/* Call it on the vCPU's thread, with the defaults in @config filled in. */
struct keeper *keeper_start(const struct vpmu_smt_config *config, const struct topology *topology,
			    struct vpmu_error *error);
void keeper_stop(struct keeper *keeper);

struct gate *keeper_gate(struct keeper *keeper);

#endif
