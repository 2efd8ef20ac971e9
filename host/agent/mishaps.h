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
	MISHAP_KINDS,
};

/* The payload of MESSAGE_MISHAP, whose value is the kind. */
struct mishap {
	char process[16];
	char place[64]; /* the directory that is full; empty for the overlays' layers */
};

#endif
