// SPDX-License-Identifier: MIT
/* The guest's init on x86. */
#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/io.h>
#include "agent/arch.h"
#include "agent/fail.h"
#include "agent/protocol.h"
#include "agent/sigill.h"
#include "agent/system.h"

#define USER32_CS 0x23

static void ring_doorbell(struct hold_note *note)
{
	/* The port takes 32 bits, and this program is linked low. */
	static struct hold_note copy;

	must(ioperm(DOORBELL_PORT, 4, 1), "reach the host's doorbell");
	inl(DOORBELL_PORT);
	note->monotonic_ns = monotonic_ns();
	copy = *note;
	__asm__ volatile("outl %k0, %w1" : : "a"(&copy), "d"(DOORBELL_PORT) : "memory");
	ioperm(DOORBELL_PORT, 4, 0);
}

/* From "... <62> f1 ...", where the instruction starts at the mark. */
static void read_code(struct problem *problem, char *text)
{
	text = strchr(text, '<');
	while (text && *text && problem->code_size < sizeof(problem->code)) {
		problem->code[problem->code_size++] = strtoul(text + 1, &text, 16);
		text += *text == '>';
	}
}

/*
 * The trap has a line only if there is neither a handler nor a tracer. The registers follow for any
 * signal that dumps core, with print-fatal-signals.
 */
static bool follow_sigill(char *line, struct problem *problem)
{
	static struct problem trap, dump;
	/* Of the dumps that have begun. Several CPUs may write at once, and mix their lines. */
	static unsigned int unfinished;
	static bool mixed, is_sigill;
	static const char fatal[] = "potentially unexpected fatal signal ";
	char *found;

	if (!strncmp(line, "traps: ", 7) && (found = strstr(line, "] trap invalid opcode ip:"))) {
		trap = (struct problem){ .trapped = true };
		sscanf(line, "traps: %15[^[]", trap.process);
		trap.address = strtoull(strchr(found, ':') + 1, NULL, 16);
		sigill_read_file(&trap, found);
	} else if ((found = strstr(line, fatal))) {
		mixed = unfinished++;
		is_sigill =
			(mixed && is_sigill) || strtol(found + strlen(fatal), NULL, 10) == SIGILL;
		dump = (struct problem){ 0 };
	} else if (!strncmp(line, "CPU: ", 5) && (found = strstr(line, " Comm: "))) {
		sscanf(found, " Comm: %15s", dump.process);
	} else if (!strncmp(line, "RIP: ", 5)) {
		dump.is_32_bit = strtoul(line + 5, &found, 16) == USER32_CS;
		dump.address = strtoull(found + (*found == ':'), NULL, 16);
	} else if (!strncmp(line, "Code: ", 6) && unfinished && !--unfinished && is_sigill) {
		*problem = mixed || trap.address == dump.address ? trap : dump;
		problem->is_32_bit = dump.is_32_bit;
		if (!mixed)
			read_code(problem, line);
		trap = (struct problem){ 0 };
		return true;
	}
	return false;
}

const struct agent_arch agent_arch = {
	.elf_machine = EM_X86_64,
	.elf_machine_32 = EM_386,
	.ring_doorbell = ring_doorbell,
	.follow_sigill = follow_sigill,
};
