// SPDX-License-Identifier: MIT
/* Spends 75% of its instructions in itself and 25% in a library. The argument is the rounds. */
#include "shares.h"

#include <stdlib.h>

static OWN_FRAME void three_quarters(void)
{
	spin(3UL * QUARTER_TURNS);
}

static OWN_FRAME void calls_own(void)
{
	three_quarters();
	KEEP_FRAME();
}

static OWN_FRAME void calls_library(void)
{
	one_quarter();
	KEEP_FRAME();
}

int main(int argc, char **argv)
{
	for (long round = argc > 1 ? strtol(argv[1], NULL, 10) : 200; round; round--) {
		calls_own();
		calls_library();
	}
	return 0;
}
