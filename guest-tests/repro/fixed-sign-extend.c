// SPDX-License-Identifier: MIT
/* Does a fixed counter keep all the bits that are written to it? */
#include "lab/x86/lab.h"

#define VALUE 0xff0123456789UL

static void observe(void)
{
	uint64_t value;

	say("Write a value of 48 bits to a fixed counter.");
	write_msr(IA32_FIXED_CTR(0), VALUE);
	value = read_msr(IA32_FIXED_CTR(0));
	conclude(value == (VALUE & LOW_BITS(32)), value == VALUE, "%#lx reads back as %#lx", VALUE,
		 value);
}

int main(void)
{
	return run_quirk_case(observe);
}
