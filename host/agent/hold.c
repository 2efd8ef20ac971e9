// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "agent/arch.h"
#include "agent/fail.h"
#include "agent/hold.h"
#include "agent/job.h"
#include "agent/protocol.h"

static uint64_t read_symbols(char *buffer)
{
	int fd = must(open("/proc/kallsyms", O_RDONLY), "open /proc/kallsyms");
	uint64_t size = 0;

	for (int length = 1; length; size += length)
		length = must(read(fd, buffer + size, MAX_KALLSYMS - size), "read /proc/kallsyms");
	close(fd);
	return size;
}

void hold_for_host(void)
{
	const char *kind = job_next(JOB_HOLD, NULL);
	struct hold_note *note;
	size_t size = sizeof(*note) + MAX_KALLSYMS;
	char *symbols;

	if (!kind)
		return;
	note = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
		    -1, 0);
	must(note == MAP_FAILED ? -1 : 0, "make room for the kernel's symbols");
	symbols = (char *)(note + 1);
	note->pid = getpid();
	note->symbols = (uintptr_t)symbols;
	note->symbols_size = strcmp(kind, HOLD_WITH_SYMBOLS) ? 0 : read_symbols(symbols);
	agent_arch.ring_doorbell(note);
	munmap(note, size);
}
