// SPDX-License-Identifier: MIT
#include <stddef.h>
#include "agent/modes.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

enum word {
	INPUT,
	OUTPUT,
	LOCAL
};

/* clang-format off */
static const struct {
	enum word word;
	tcflag_t mask;
} flags[] = {
	{ INPUT, IGNBRK }, { INPUT, BRKINT }, { INPUT, IGNPAR }, { INPUT, PARMRK },
	{ INPUT, INPCK }, { INPUT, ISTRIP }, { INPUT, INLCR }, { INPUT, IGNCR }, { INPUT, ICRNL },
	{ INPUT, IUCLC }, { INPUT, IXON }, { INPUT, IXANY }, { INPUT, IXOFF }, { INPUT, IMAXBEL },
	{ INPUT, IUTF8 },
	{ OUTPUT, OPOST }, { OUTPUT, OLCUC }, { OUTPUT, ONLCR }, { OUTPUT, OCRNL },
	{ OUTPUT, ONOCR }, { OUTPUT, ONLRET }, { OUTPUT, TAB1 }, { OUTPUT, TAB2 },
	{ LOCAL, ISIG }, { LOCAL, ICANON }, { LOCAL, ECHO }, { LOCAL, ECHOE }, { LOCAL, ECHOK },
	{ LOCAL, ECHONL }, { LOCAL, NOFLSH }, { LOCAL, TOSTOP }, { LOCAL, ECHOCTL },
	{ LOCAL, ECHOPRT }, { LOCAL, ECHOKE }, { LOCAL, IEXTEN }, { LOCAL, EXTPROC },
};
/* clang-format on */

static const uint8_t characters[] = { VINTR,	VQUIT,	 VERASE, VKILL, VEOF, VTIME,
				      VMIN,	VSTART,	 VSTOP,	 VSUSP, VEOL, VREPRINT,
				      VDISCARD, VWERASE, VLNEXT, VEOL2 };

struct modes modes_pack(const struct termios *termios)
{
	const tcflag_t words[] = { termios->c_iflag, termios->c_oflag, termios->c_lflag };
	struct modes modes = { 0 };

	for (size_t i = 0; i < COUNT(flags); i++)
		modes.flags |= (uint64_t) !!(words[flags[i].word] & flags[i].mask) << i;
	for (size_t i = 0; i < COUNT(characters); i++)
		modes.characters[i] = termios->c_cc[characters[i]];
	return modes;
}

void modes_unpack(const struct modes *modes, struct termios *termios)
{
	tcflag_t *const words[] = { &termios->c_iflag, &termios->c_oflag, &termios->c_lflag };

	for (size_t i = 0; i < COUNT(flags); i++) {
		*words[flags[i].word] &= ~flags[i].mask;
		*words[flags[i].word] |= modes->flags >> i & 1 ? flags[i].mask : 0;
	}
	for (size_t i = 0; i < COUNT(characters); i++)
		termios->c_cc[characters[i]] = modes->characters[i];
}
