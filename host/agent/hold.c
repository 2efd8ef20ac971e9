// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include "agent/arch.h"
#include "agent/fail.h"
#include "agent/hold.h"
#include "agent/job.h"
#include "agent/protocol.h"

#define NOTE_SIZE (sizeof(struct hold_note) + MAX_KALLSYMS)

/* With the symbols after it. */
static struct hold_note *note;

static uint64_t read_symbols(char *buffer)
{
	int fd = open("/proc/kallsyms", O_RDONLY);
	uint64_t size = 0;

	if (fd < 0)
		return 0;
	for (int length = 1; length; size += length)
		length = must(read(fd, buffer + size, MAX_KALLSYMS - size), "read /proc/kallsyms");
	close(fd);
	return size;
}

void hold_prepare(void)
{
	note = mmap(NULL, NOTE_SIZE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	must(note == MAP_FAILED ? -1 : 0, "make room for the kernel's symbols");
	note->symbols = (uintptr_t)(note + 1);
	if (job_next(JOB_SYMBOLS, NULL))
		note->symbols_size = read_symbols((char *)(note + 1));
}

void hold_release(void)
{
	munmap(note, NOTE_SIZE);
}

void hold_for_host(void)
{
	const volatile char *pages = (char *)note;

	if (!job_next(JOB_HOLD, NULL))
		return;
	note->pid = getpid();
	/* A hash MMU knows only the pages that this process has used. */
	for (uint64_t at = 0; at < sizeof(*note) + note->symbols_size; at += getpagesize())
		(void)pages[at];
	agent_arch.ring_doorbell(note);
	hold_release();
}
