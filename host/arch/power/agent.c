// SPDX-License-Identifier: MIT
/* The guest's init on POWER. */
#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "agent/arch.h"
#include "agent/fail.h"
#include "agent/protocol.h"
#include "agent/sigill.h"
#include "agent/system.h"

/* POWER has no ports, so there the doorbell is in memory, DOORBELL_PORT bytes past this. */
#define DOORBELL_WINDOW UINT64_C(0x1f0000000000)

/* A hash MMU knows only the segments in use. The note and the symbols share the doorbell's. */
static void ring_doorbell(struct hold_note *note)
{
	int fd = must(open("/dev/mem", O_RDWR | O_SYNC), "open /dev/mem");
	size_t size = DOORBELL_PORT + sizeof(uint64_t);
	char *window = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, DOORBELL_WINDOW);

	must(window == MAP_FAILED ? -1 : 0, "reach the host's doorbell");
	(void)*(volatile uint64_t *)(window + DOORBELL_PORT);
	note->monotonic_ns = monotonic_ns();
	__atomic_store_n((uint64_t *)(window + DOORBELL_PORT), (uintptr_t)note, __ATOMIC_SEQ_CST);
	munmap(window, size);
	close(fd);
}

/* Two lines of code follow the trap's, and the second has the instruction, marked. */
static bool follow_sigill(char *line, struct problem *problem)
{
	static struct problem trap;
	static char start[64];
	static int code_lines;
	char *found = strstr(line, "]: illegal instruction (4) at ");
	uint32_t word;

	if (found) {
		trap = (struct problem){ .trapped = true };
		sscanf(line, "%15[^[]", trap.process);
		code_lines = 0;
		sigill_read_file(&trap, found);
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
	*problem = trap;
	trap.trapped = false;
	return true;
}

const struct agent_arch agent_arch = {
	.elf_machine = EM_PPC64,
	.ring_doorbell = ring_doorbell,
	.follow_sigill = follow_sigill,
};
