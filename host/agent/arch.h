/* SPDX-License-Identifier: MIT */
/* All that init does differently on each architecture. Each init has one arch/NAME/agent.c. */
#ifndef AGENT_ARCH_H
#define AGENT_ARCH_H

#include <stdbool.h>

#include "agent/protocol.h"

struct agent_arch {
	uint16_t elf_machine, elf_machine_32; /* of the programs that can run; EM_NONE for none */

	/* Reads the doorbell, sets the note's time, and rings. Returns once the hold has ended. */
	void (*ring_doorbell)(struct hold_note *note);
	/*
	 * Takes each line of the kernel's log, and pieces a death by SIGILL together; a caught one
	 * leaves nothing there. Returns true when it has filled in @problem.
	 */
	bool (*follow_sigill)(char *line, struct problem *problem);
};

extern const struct agent_arch agent_arch;

#endif
