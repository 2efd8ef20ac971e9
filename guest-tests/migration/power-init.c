// SPDX-License-Identifier: MIT
/*
 * The init of a POWER guest that has only an initramfs. It runs /loop again and again, and prints
 * its user-mode instructions, its branches, and how many samples it took.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define PERIOD 100003

static int open_event(pid_t pid, unsigned int event, unsigned long period)
{
	struct perf_event_attr attributes = { .size = sizeof(attributes),
					      .config = event,
					      .sample_period = period,
					      .disabled = 1,
					      .enable_on_exec = 1,
					      .exclude_kernel = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attributes, pid, -1, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static unsigned long take_count(int fd)
{
	unsigned long count;

	if (read(fd, &count, sizeof(count)) != sizeof(count) || close(fd))
		err(1, "read a count");
	return count;
}

static void run_lap(void)
{
	size_t size = 2 * (size_t)getpagesize();
	const struct perf_event_mmap_page *ring;
	int instructions, branches;
	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		execl("/loop", "loop", NULL);
		err(1, "/loop");
	}
	waitpid(child, NULL, WUNTRACED);
	instructions = open_event(child, PERF_COUNT_HW_INSTRUCTIONS, PERIOD);
	branches = open_event(child, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);
	ring = mmap(NULL, size, PROT_READ, MAP_SHARED, instructions, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");
	kill(child, SIGCONT);
	waitpid(child, NULL, 0);
	/* A sample of nothing is a bare header. */
	dprintf(STDOUT_FILENO, "lap %lu %lu %lu\n", take_count(instructions), take_count(branches),
		(unsigned long)ring->data_head / sizeof(struct perf_event_header));
	munmap((void *)ring, size);
}

int main(void)
{
	for (;;)
		run_lap();
}
