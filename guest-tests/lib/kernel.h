/* SPDX-License-Identifier: MIT */
/* What every test kernel has, whatever its architecture. */
#ifndef LIB_KERNEL_H
#define LIB_KERNEL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1UL << (n))
#define LOW_BITS(n) (BIT(n) - 1)
#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))

/* The kernel's own code. What it returns goes to kernel_exit(). */
int main(void);

/* Each architecture supplies these three. */
void console_put(char c);
_Noreturn void kernel_exit(int status);
const char *command_line(void);

/* They know %s, %d, %u, %x, %#x and %%, and the length l. */
PRINTF_LIKE(1) void printf(const char *format, ...);
void vprintf(const char *format, va_list args);

/* Prints "Bail out!" and the reason, and exits with a failure. */
PRINTF_LIKE(1) _Noreturn void bail_out(const char *format, ...);

/* Whether the command line has the word NAME=VALUE. */
bool option_is(const char *name, const char *value);
bool option_given(const char *name);
/* Whether VALUE is among those in the word NAME=A,B,C. */
bool option_lists(const char *name, const char *value);
/* The decimal number in the word NAME=NUMBER. */
uint64_t option_number(const char *name, uint64_t fallback);

void random_seed(uint64_t seed);
uint32_t random32(void);
uint64_t random64(void);

/* The compiler may call these two by itself. */
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

#endif
