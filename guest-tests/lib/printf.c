// SPDX-License-Identifier: MIT
/* Formatted output to the console. */
#include "kernel.h"

static void put_string(const char *text)
{
	while (*text)
		console_put(*text++);
}

static void put_number(uint64_t number, unsigned int base)
{
	char digits[20];
	unsigned int length = 0;

	do {
		digits[length++] = "0123456789abcdef"[number % base];
		number /= base;
	} while (number);
	while (length)
		console_put(digits[--length]);
}

static void put_signed(int64_t number)
{
	if (number < 0)
		console_put('-');
	put_number(number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
}

void vprintf(const char *format, va_list args)
{
	for (; *format; format++) {
		bool is_long;

		if (*format != '%') {
			console_put(*format);
			continue;
		}
		if (*++format == '#') {
			put_string("0x");
			format++;
		}
		is_long = *format == 'l';
		format += is_long;

		if (*format == 's')
			put_string(va_arg(args, const char *));
		else if (*format == 'd')
			put_signed(is_long ? va_arg(args, long) : (long)va_arg(args, int));
		else if (*format == 'u' || *format == 'x')
			put_number(is_long ? va_arg(args, uint64_t) :
					     (uint64_t)va_arg(args, unsigned int),
				   *format == 'x' ? 16 : 10);
		else
			console_put(*format);
	}
}

void printf(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vprintf(format, args);
	va_end(args);
}

void bail_out(const char *format, ...)
{
	va_list args;

	put_string("Bail out! ");
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	console_put('\n');
	kernel_exit(1);
}
