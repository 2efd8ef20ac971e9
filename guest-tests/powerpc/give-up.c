// SPDX-License-Identifier: MIT
/* Panics, with words that must not reach a terminal as they are. */
#include "powerpc/cpu.h"

int main(void)
{
	system_panic("no \033[1mway");
}
