// SPDX-License-Identifier: MIT
/* The second CPU takes timer interrupts, and counts them where the host can read it. */
#include "powerpc/trap.h"

#define H_RTAS 0xf000
#define RTAS_START_CPU 0x2006 /* QEMU's token */
#define TICKS_PER_SECOND 512000000
#define COUNT_ADDRESS 0x800000
#define BIG_ENDIAN_WORD(value) __builtin_bswap32((uintptr_t)(value))

static _Alignas(16) char stack[STACK_SIZE];

/* A CPU starts in big-endian mode, with its argument in r3. */
static const uint32_t entry[] = {
	BIG_ENDIAN_WORD(0x7c611b78), /* mr r1, r3 */
	BIG_ENDIAN_WORD(0x38800001), /* li r4, 1 */
	BIG_ENDIAN_WORD(0x7c9603a6), /* mtdec r4 */
	BIG_ENDIAN_WORD(0x60848000), /* ori r4, r4, MSR_EE */
	BIG_ENDIAN_WORD(0x7c810164), /* mtmsrd r4, 1 */
	BIG_ENDIAN_WORD(0x48000000), /* b . */
};

static void count_interrupt(struct trap_frame *frame)
{
	(void)frame;
	++*(volatile uint32_t *)COUNT_ADDRESS;
	mtspr(SPR_DEC, TICKS_PER_SECOND / 1000);
}

static void start_second_cpu(void)
{
	/* The token, the numbers of arguments and results, and then those. */
	uint32_t call[] = {
		RTAS_START_CPU, 3, 1, 1, (uintptr_t)entry, (uintptr_t)stack + sizeof(stack), 0
	};

	for (size_t i = 0; i < ARRAY_SIZE(call); i++)
		call[i] = BIG_ENDIAN_WORD(call[i]);
	if (hypercall(H_RTAS, (uintptr_t)call, 0, 0, 0) || call[ARRAY_SIZE(call) - 1])
		bail_out("this kernel needs two CPUs");
}

int main(void)
{
	set_trap_handler(VECTOR_DECREMENTER, count_interrupt);
	start_second_cpu();
	for (;;)
		;
}
