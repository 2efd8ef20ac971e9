// SPDX-License-Identifier: MIT
/* Pieces a death by SIGILL together from the kernel's log. A caught one leaves nothing there. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "agent.h"

/* From "... in FILE[", as the line of a trap ends. */
static void read_place(struct mishap *mishap, const char *rest)
{
	const char *place = strstr(rest, " in ");

	if (place)
		sscanf(place, " in %63[^[]", mishap->place);
}

#ifdef __x86_64__
#define USER32_CS 0x23

/* From "... <62> f1 ...", where the instruction starts at the mark. */
static void read_code(struct mishap *mishap, char *text)
{
	text = strchr(text, '<');
	while (text && *text && mishap->code_size < sizeof(mishap->code)) {
		mishap->code[mishap->code_size++] = strtoul(text + 1, &text, 16);
		text += *text == '>';
	}
}

/*
 * The trap has a line only if there is neither a handler nor a tracer. The registers follow for any
 * signal that dumps core, with print-fatal-signals.
 */
bool follow_sigill(char *line, struct mishap *mishap)
{
	static struct mishap trap, dump;
	/* Of the dumps that have begun. Several CPUs may write at once, and mix their lines. */
	static unsigned int unfinished;
	static bool mixed, is_sigill;
	static const char fatal[] = "potentially unexpected fatal signal ";
	char *found;

	if (!strncmp(line, "traps: ", 7) && (found = strstr(line, "] trap invalid opcode ip:"))) {
		trap = (struct mishap){ .trapped = true };
		sscanf(line, "traps: %15[^[]", trap.process);
		trap.address = strtoull(strchr(found, ':') + 1, NULL, 16);
		read_place(&trap, found);
	} else if ((found = strstr(line, fatal))) {
		mixed = unfinished++;
		is_sigill =
			(mixed && is_sigill) || strtol(found + strlen(fatal), NULL, 10) == SIGILL;
		dump = (struct mishap){ 0 };
	} else if (!strncmp(line, "CPU: ", 5) && (found = strstr(line, " Comm: "))) {
		sscanf(found, " Comm: %15s", dump.process);
	} else if (!strncmp(line, "RIP: ", 5)) {
		dump.is_32_bit = strtoul(line + 5, &found, 16) == USER32_CS;
		dump.address = strtoull(found + (*found == ':'), NULL, 16);
	} else if (!strncmp(line, "Code: ", 6) && unfinished && !--unfinished && is_sigill) {
		*mishap = mixed || trap.address == dump.address ? trap : dump;
		mishap->is_32_bit = dump.is_32_bit;
		if (!mixed)
			read_code(mishap, line);
		trap = (struct mishap){ 0 };
		return true;
	}
	return false;
}
#else
/* Two lines of code follow the trap's, and the second has the instruction, marked. */
bool follow_sigill(char *line, struct mishap *mishap)
{
	static struct mishap trap;
	static char start[64];
	static int code_lines;
	char *found = strstr(line, "]: illegal instruction (4) at ");
	uint32_t word;

	if (found) {
		trap = (struct mishap){ .trapped = true };
		sscanf(line, "%15[^[]", trap.process);
		code_lines = 0;
		read_place(&trap, found);
		snprintf(start, sizeof(start), "%.*s]: code: ", (int)(found - line), line);
	}
	if (!trap.trapped || strncmp(line, start, strlen(start)) != 0 || ++code_lines < 2)
		return false;
	found = strchr(line + strlen(start), '<');
	if (found) {
		word = strtoul(found + 1, NULL, 16);
		memcpy(trap.code, &word, sizeof(word));
		trap.code_size = sizeof(word);
	}
	*mishap = trap;
	trap.trapped = false;
	return true;
}
#endif
