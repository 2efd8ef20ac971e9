// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "counted/counter.h"
#include "counted/protocol.h"

#define SAMPLE_PAGES 2

const struct event user_instructions = { "instructions:u", PERF_COUNT_HW_INSTRUCTIONS, true };
const struct event user_branches = { "branches:u", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, true };
const struct event user_cycles = { "cycles:u", PERF_COUNT_HW_CPU_CYCLES, true };
const struct event all_cycles = { "cycles", PERF_COUNT_HW_CPU_CYCLES, false };

long must(long result, const char *what)
{
	if (result == -1)
		err(1, "cannot %s", what);
	return result;
}

static size_t mapped_size(void)
{
	return (1 + SAMPLE_PAGES) * (size_t)getpagesize();
}

bool counter_open(struct counter *counter, const struct event *event, uint64_t period)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = event->id,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_READ,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = event->user_only,
		.exclude_hv = event->user_only,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0)
		return false;
	/* Writable, so that Linux overwrites no sample. */
	*counter = (struct counter){ event, fd,
				     .page = mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE,
						  MAP_SHARED, fd, 0) };
	must((long)counter->page, "map an event");
	return true;
}

void counter_close(const struct counter *counter)
{
	munmap((void *)counter->page, mapped_size());
	close(counter->fd);
}

int64_t counter_measure(struct counter *counter, const struct program *program, uint64_t rounds,
			uint64_t first, uint64_t second)
{
	struct {
		int64_t count;
		uint64_t enabled, running;
	} result;

	must(ioctl(counter->fd, PERF_EVENT_IOC_RESET, 0), "reset an event");
	must(ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0), "enable an event");
	/* The event has a counter only now, and reading one that it lacks would fault. */
	if (program != &reads_program)
		program->run(rounds, first, second);
	else if ((first = counter->page->index))
		program->run(rounds, first - 1, second);
	must(ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0), "disable an event");
	must(read(counter->fd, &result, sizeof(result)), "read an event");
	counter->multiplexed |= result.running != result.enabled;
	return result.count;
}

void report_absent(const struct event *event, const char *trial, const char *why)
{
	printf(LINE_ABSENT "\t%s\t%s\t%s\n", event->name, trial, why);
}

bool report_multiplexed(const struct counter *counter, const char *trial)
{
	if (counter->multiplexed)
		printf(LINE_MULTIPLEXED "\t%s\t%s\n", counter->event->name, trial);
	return counter->multiplexed;
}
