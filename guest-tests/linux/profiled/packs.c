// SPDX-License-Identifier: MIT
/*
 * Packs and unpacks with zlib, and without libc, whose work depends on the CPU and the environment.
 * So each of its functions runs the same instructions anywhere.
 */
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <zlib.h>

#define SIZE 60000

void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
void *malloc(size_t size);
void free(void *memory);
void pack_and_unpack(void);

void *memcpy(void *to, const void *from, size_t size)
{
	while (size--)
		((volatile char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	while (size--)
		((volatile char *)to)[size] = (char)byte;
	return to;
}

void *malloc(size_t size)
{
	static _Alignas(64) char heap[1 << 20];
	static size_t used;

	used += size;
	return heap + used - size;
}

void free(void *memory)
{
	(void)memory;
}

static void call_system(long number, long first, long second)
{
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second)
			 : "rcx", "r11", "memory");
}

void pack_and_unpack(void)
{
	static unsigned char text[SIZE], packed[SIZE], thread[64];
	uLongf size = SIZE, unpacked = SIZE;

	/* zlib looks there for its stack's canary. */
	call_system(SYS_arch_prctl, ARCH_SET_FS, (long)thread);
	for (unsigned int i = 0, seed = 1; i < SIZE; i++, seed = seed * 1103515245 + 12345)
		text[i] = "the quick brown fox "[(i + (seed >> 29)) % 20];
	if (compress(packed, &size, text, SIZE) || uncompress(text, &unpacked, packed, size))
		unpacked = 0;
	call_system(SYS_exit, unpacked != SIZE, 0);
}

__asm__(".text; .globl _start, __stack_chk_fail; .type _start, @function\n"
	"_start: call pack_and_unpack; .size _start, . - _start; __stack_chk_fail: ud2");
