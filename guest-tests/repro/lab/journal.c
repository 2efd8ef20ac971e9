// SPDX-License-Identifier: MIT
/* Register accesses and notes, recorded as they happen and printed later. */
#include "report.h"

#define JOURNAL_SIZE 128

static struct entry {
	const char *text;
	uint32_t address; /* 0 in a note */
	uint64_t value;
} journal[JOURNAL_SIZE];
static unsigned int length;
static bool muted;

void journal_record(const char *text, uint32_t address, uint64_t value)
{
	/* Atomic, so that an interrupt cannot take the same slot. */
	unsigned int slot = muted ? JOURNAL_SIZE : __atomic_fetch_add(&length, 1, __ATOMIC_RELAXED);

	if (slot < JOURNAL_SIZE)
		journal[slot] = (struct entry){ text, address, value };
}

void note(const char *text)
{
	journal_record(text, 0, 0);
}

void journal_mute(bool mute)
{
	if (mute)
		note("  ...");
	muted = mute;
}

void journal_print(void)
{
	for (unsigned int slot = 0; slot < length && slot < JOURNAL_SIZE; slot++) {
		const struct entry *entry = &journal[slot];

		printf("%s", entry->text);
		if (entry->address) {
			print_register(entry->address);
			printf(" = %#lx", entry->value);
		}
		printf("\n");
	}
	if (length > JOURNAL_SIZE)
		printf("... and %u more\n", length - JOURNAL_SIZE);
	length = 0;
}

void say(const char *format, ...)
{
	va_list args;

	journal_print();
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	printf("\n");
}
