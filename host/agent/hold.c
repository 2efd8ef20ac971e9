// SPDX-License-Identifier: MIT
/* Has the whole VM wait, in no guest time, while the host gets ready to measure this process. */
#include <fcntl.h>
#include <string.h>
#include <sys/io.h>
#include <sys/mman.h>
#include <unistd.h>
#include "agent.h"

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
	/* The doorbell takes 32 bits, and this program is linked low. */
	static struct hold_note note;
	const char *kind = job_next(JOB_HOLD, NULL);
	char *symbols;

	if (!kind)
		return;
	symbols = mmap(NULL, MAX_KALLSYMS, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	must(symbols == MAP_FAILED ? -1 : 0, "make room for the kernel's symbols");
	note.pid = getpid();
	note.symbols = (uintptr_t)symbols;
	note.symbols_size = strcmp(kind, HOLD_WITH_SYMBOLS) ? 0 : read_symbols(symbols);

	must(ioperm(DOORBELL_PORT, 4, 1), "reach the host's doorbell");
	__asm__ volatile("outl %k0, %w1" : : "a"(&note), "d"(DOORBELL_PORT) : "memory");
	ioperm(DOORBELL_PORT, 4, 0);
	munmap(symbols, MAX_KALLSYMS);
}
