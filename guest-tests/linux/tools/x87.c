// SPDX-License-Identifier: MIT
/*
 * Lets another process use the FPU, then prints where FNSTENV and FXSAVE say that its own last x87
 * instruction and operand were, as distances from the true places.
 */
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const float own = 1, other = 2;

int main(void)
{
	_Alignas(16) uint64_t saved[64];
	uint32_t environment[7];
	uintptr_t instruction;

	__asm__ volatile("lea 1f(%%rip), %0; 1: fcoms %1" : "=&r"(instruction) : "m"(own));
	if (!fork()) {
		__asm__ volatile("fcoms %0" : : "m"(other));
		_exit(0);
	}
	wait(NULL);
	__asm__ volatile("fnstenv %0; fxsave64 %1" : "=m"(environment), "=m"(saved));
	printf("%x %x %lx %lx\n", environment[3] - (uint32_t)instruction,
	       environment[5] - (uint32_t)(uintptr_t)&own, saved[1] - instruction,
	       saved[2] - (uintptr_t)&own);
	return 0;
}
