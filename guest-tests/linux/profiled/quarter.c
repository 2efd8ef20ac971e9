// SPDX-License-Identifier: MIT
#include "shares.h"

void one_quarter(void)
{
	spin(QUARTER_TURNS);
}
