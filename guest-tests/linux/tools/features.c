// SPDX-License-Identifier: MIT
/* Says whether CPUID lists AVX2. */
#include <stdio.h>

int main(void)
{
	puts(__builtin_cpu_supports("avx2") ? "AVX2" : "none");
	return 0;
}
