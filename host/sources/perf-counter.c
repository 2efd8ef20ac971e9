// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <vpmu/event.h>

#include "sources/perf-counter.h"

#define FIRST_PERIOD (UINT64_C(1) << 40)
/* Linux goes no lower on x86, and on Intel takes a period of 1 as a request for a branch trace. */
#define SHORTEST_PERIOD 2
/* It refuses less than 32 on Nehalem and Haswell, and less than 128 for some events. */
#define LONGEST_LEAST_PERIOD 4096

struct perf_event_attr host_event_attr(const struct host_event *event, uint32_t pmu)
{
	bool raw = event->type == PERF_TYPE_RAW;

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = raw ? pmu : event->type,
		.config = event->config |
			  (raw || pmu == PERF_TYPE_RAW ? 0 : (uint64_t)pmu << PERF_PMU_TYPE_SHIFT),
		.disabled = 1,
		.pinned = !event->flexible,
		.read_format = event->flexible ? PERF_FORMAT_TOTAL_TIME_ENABLED |
							 PERF_FORMAT_TOTAL_TIME_RUNNING :
						 0,
		.exclude_host = 1,
		.exclude_user = !(event->privilege & VPMU_IN_USER),
		.exclude_kernel = !(event->privilege & VPMU_IN_KERNEL),
	};
}

int perf_open(const struct perf_event_attr *attr, pid_t tid, int group)
{
	long fd = syscall(SYS_perf_event_open, attr, tid, -1, group, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

static bool send_signals(int fd, pid_t tid, int signal)
{
	struct f_owner_ex owner = { F_OWNER_TID, tid };

	return !fcntl(fd, F_SETOWN_EX, &owner) && !fcntl(fd, F_SETSIG, signal) &&
	       !fcntl(fd, F_SETFL, O_ASYNC);
}

int perf_counter_open(struct perf_counter *counter, const struct host_event *event, uint32_t pmu,
		      pid_t tid, int signal)
{
	struct perf_event_attr attr = host_event_attr(event, pmu);
	void *page = MAP_FAILED;
	int fd;

	attr.sample_period = signal ? FIRST_PERIOD : 0;
	fd = perf_open(&attr, tid, -1);
	if (fd < 0)
		return fd;
	if (signal && !send_signals(fd, tid, signal)) {
		int cause = errno;

		close(fd);
		return -cause;
	}
	/* Every overflow would change the page, and cost a read() to trust it again. */
	if (!signal)
		page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	*counter = (struct perf_counter){ .is_open = true,
					  .fd = fd,
					  .flexible = event->flexible,
					  .least_period = SHORTEST_PERIOD,
					  .page = page == MAP_FAILED ? NULL : page };
	return 0;
}

void perf_counter_close(struct perf_counter *counter)
{
	if (counter->page)
		munmap((void *)counter->page, (size_t)getpagesize());
	if (counter->is_open)
		close(counter->fd);
	*counter = (struct perf_counter){ 0 };
}

struct reading {
	uint64_t count, enabled_ns, running_ns; /* a pinned event gives only the first */
};

/* A pinned event that has lost its counter gives nothing. */
static bool take_reading(const struct perf_counter *counter, struct reading *reading)
{
	*reading = (struct reading){ 0 };
	return read(counter->fd, reading, sizeof(*reading)) > 0;
}

void perf_counter_enable(struct perf_counter *counter)
{
	struct reading reading;

	counter->page_checked = false;
	ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
	if (counter->flexible && take_reading(counter, &reading))
		counter->waited_ns = reading.enabled_ns - reading.running_ns;
}

void perf_counter_disable(struct perf_counter *counter)
{
	ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t perf_counter_set_period(struct perf_counter *counter, uint64_t period)
{
	for (;; counter->least_period *= 2) {
		if (period < counter->least_period)
			period = counter->least_period;
		if (!ioctl(counter->fd, PERF_EVENT_IOC_PERIOD, &period))
			return period;
		if (errno != EINVAL || counter->least_period >= LONGEST_LEAST_PERIOD)
			return 0;
	}
}

/*
 * When a pinned event loses its counter, its page goes on naming that counter, which by then holds
 * somebody else's count. But every way off a counter changes the page's sequence number, so the
 * page is trusted only while that is what it was when read() last showed the event to be running.
 */
static bool poll_page(struct perf_counter *counter)
{
	const volatile struct perf_event_mmap_page *page = counter->page;
	uint32_t index = page->index, spare_bits = 64 - page->pmc_width, low, high;
	uint64_t count = (uint64_t)page->offset;

	if (!page->cap_user_rdpmc || !index || page->lock != counter->checked_sequence)
		return false;
	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
	count += (uint64_t)((int64_t)(((uint64_t)high << 32 | low) << spare_bits) >> spare_bits);
	if (page->lock != counter->checked_sequence)
		return false;
	counter->count = count;
	return true;
}

bool perf_counter_poll(struct perf_counter *counter, bool own_thread)
{
	struct reading reading;

	counter->disturbed = !own_thread || !counter->page_checked || !poll_page(counter);
	if (!counter->disturbed)
		return true;

	counter->page_checked = false;
	counter->checked_sequence = counter->page ? counter->page->lock : 0;
	if (!take_reading(counter, &reading) ||
	    reading.enabled_ns - reading.running_ns > counter->waited_ns)
		return false;
	counter->page_checked = own_thread && counter->page;
	counter->count = reading.count;
	return true;
}
