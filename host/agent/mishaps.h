/* SPDX-License-Identifier: MIT */
/* What may go wrong for a process because it is in a guest. Init notices, and the host explains. */
#ifndef AGENT_MISHAPS_H
#define AGENT_MISHAPS_H

#include <stdint.h>

/* Of each kind in a run, so that they cannot crowd other messages out of the link. */
#define MAX_MISHAPS 32

enum mishap_kind {
	MISHAP_KILLED_FOR_MEMORY,
	MISHAP_REFUSED_MEMORY,
	MISHAP_FULL, /* a file system in memory */
	MISHAP_SIGILL,
	MISHAP_KINDS,
};

/* The payload of MESSAGE_MISHAP, whose value is the kind. */
struct mishap {
	char process[16];
	/* The directory that is full, or empty for the overlays' layers; the file with the code. */
	char place[64];

	/* For MISHAP_SIGILL. */
	uint64_t address;
	uint8_t code[15], code_size; /* none if Linux could not read it */
	uint8_t trapped; /* else the signal may have been sent, or raised again by its handler */
	uint8_t is_32_bit;
};

#endif
