/* SPDX-License-Identifier: MIT */
/* A terminal's modes, in a form that does not depend on the architecture as termios does. */
#ifndef AGENT_MODES_H
#define AGENT_MODES_H

#include <stdint.h>
#include <termios.h>

struct modes {
	uint64_t flags;
	uint8_t characters[16];
};

struct modes modes_pack(const struct termios *termios);
/* Leaves alone the settings of a serial line, which mean nothing to a pseudo-terminal. */
void modes_unpack(const struct modes *modes, struct termios *termios);

#endif
