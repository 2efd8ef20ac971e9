// SPDX-License-Identifier: MIT
/* Has the whole VM wait, in no guest time, while the host gets ready to measure this process. */
#include <fcntl.h>
#include <string.h>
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

#ifdef __x86_64__
#include <sys/io.h>

static void ring(const struct hold_note *note)
{
	/* The port takes 32 bits, and this program is linked low. */
	static struct hold_note copy;

	copy = *note;
	must(ioperm(DOORBELL_PORT, 4, 1), "reach the host's doorbell");
	__asm__ volatile("outl %k0, %w1" : : "a"(&copy), "d"(DOORBELL_PORT) : "memory");
	ioperm(DOORBELL_PORT, 4, 0);
}
#else
/* A hash MMU knows only the segments in use. The note and the symbols share the doorbell's. */
static void ring(const struct hold_note *note)
{
	int fd = must(open("/dev/mem", O_RDWR | O_SYNC), "open /dev/mem");
	size_t size = DOORBELL_PORT + sizeof(uint64_t);
	char *window = mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, DOORBELL_WINDOW);

	must(window == MAP_FAILED ? -1 : 0, "reach the host's doorbell");
	__atomic_store_n((uint64_t *)(window + DOORBELL_PORT), (uintptr_t)note, __ATOMIC_SEQ_CST);
	munmap(window, size);
	close(fd);
}
#endif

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
	ring(note);
	munmap(note, size);
}
