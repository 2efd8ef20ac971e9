/* SPDX-License-Identifier: MIT */
/* One perf event that counts only while its thread runs a guest. */
#ifndef VPMU_SOURCES_PERF_COUNTER_H
#define VPMU_SOURCES_PERF_COUNTER_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct host_event {
	uint64_t config;
	uint32_t type;
	uint16_t privilege; /* VPMU_IN_USER, VPMU_IN_KERNEL or both */
	uint16_t flexible; /* not pinned, and so behind the events of KVM's own PMU */
};

/* All zeros is closed. */
struct perf_counter {
	bool is_open, flexible;
	bool running; /* kept by its user */
	bool disturbed; /* the last poll took a system call, as after a context switch */
	int fd;
	uint64_t count; /* as last polled */
	uint64_t waited_ns; /* for a counter, when it was last enabled; 0 unless it is flexible */
	uint64_t least_period; /* that the host has not refused */

	const volatile struct perf_event_mmap_page *page; /* or NULL */
	bool page_checked;
	uint32_t checked_sequence;
};

/* It is disabled. @pmu is as in struct core_kind. */
struct perf_event_attr host_event_attr(const struct host_event *event, uint32_t pmu);

/* These two return a negative errno on failure. A @tid of 0 is the caller. */
int perf_open(const struct perf_event_attr *attr, pid_t tid, int group);
/* With a @signal, the counter sends it to the thread at the end of each period. */
int perf_counter_open(struct perf_counter *counter, const struct host_event *event, uint32_t pmu,
		      pid_t tid, int signal);
void perf_counter_close(struct perf_counter *counter);

void perf_counter_enable(struct perf_counter *counter);
void perf_counter_disable(struct perf_counter *counter);
/* Starts a new period at once. Returns it, which is longer if the host insists, or 0. */
uint64_t perf_counter_set_period(struct perf_counter *counter, uint64_t period);

/*
 * Updates the count. Returns false if the event has lacked a physical counter since it was
 * enabled. On the event's @own_thread, it seldom needs a system call.
 */
bool perf_counter_poll(struct perf_counter *counter, bool own_thread);

#endif
