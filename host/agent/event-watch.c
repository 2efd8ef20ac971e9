// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#include "agent/event-watch.h"
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/protocol.h"
#include "agent/system.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define DRIVERS_EVENTS "/sys/bus/event_source/devices/cpu/events/"

/* In the order of <linux/perf_event.h>, as the driver names them in sysfs. */
static const char *const generic_events[] = {
	"cpu-cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branch-instructions",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
};
static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
				      "iTLB",	   "branch",	"node" };
static const char *const cache_uses[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static char **counting_codes;
static int listener;

static bool counts(uint64_t code)
{
	for (char **pattern = counting_codes; *pattern; pattern++) {
		char *mask;
		uint64_t value = strtoull(*pattern, &mask, 0);

		if ((code & strtoull(mask, NULL, 0)) == value)
			return true;
	}
	return false;
}

/* The driver's own code for one of perf's generic events. False if it has none. */
static bool find_generic(const struct perf_event_attr *event, uint64_t *code)
{
	uint8_t which = event->config, use = event->config >> 8, result = event->config >> 16;
	char path[128], text[32] = "";
	FILE *file;

	if (event->type == PERF_TYPE_HARDWARE && which < LENGTH(generic_events))
		snprintf(path, sizeof(path), DRIVERS_EVENTS "%s", generic_events[which]);
	else if (event->type == PERF_TYPE_HW_CACHE && which < LENGTH(caches) &&
		 use < LENGTH(cache_uses) && result < LENGTH(cache_uses[0]))
		snprintf(path, sizeof(path), DRIVERS_EVENTS "%s-%s", caches[which],
			 cache_uses[use][result]);
	else
		return false;
	file = fopen(path, "re");
	if (!file)
		return false;
	if (fscanf(file, "event=%31s", text) == 1)
		*code = strtoull(text, NULL, 0);
	fclose(file);
	return *text;
}

/* An errno, or 0 to go on. What makes no sense here is left for the kernel to refuse. */
static int objection_to(const struct seccomp_notif *call)
{
	struct perf_event_attr event;
	struct iovec ours = { &event, PERF_ATTR_SIZE_VER0 };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process */
	struct iovec theirs = { (void *)call->data.args[0], ours.iov_len };
	uint64_t code;

	if (process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0) != (ssize_t)ours.iov_len)
		return 0;
	code = event.config;
	if (event.type != PERF_TYPE_RAW && !find_generic(&event, &code))
		return 0;
	if (!counts(code))
		return ENOENT;
	/* The branch history buffer stays empty, which would pass for code with no branches. */
	return event.sample_type & PERF_SAMPLE_BRANCH_STACK ? EOPNOTSUPP : 0;
}

static void *answer_calls(void *unused)
{
	(void)unused;
	for (;;) {
		struct seccomp_notif call = { 0 };
		struct seccomp_notif_resp answer = { 0 };

		/* Either fails only if the caller has been interrupted. */
		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
			continue;
		answer.id = call.id;
		answer.error = -objection_to(&call);
		if (!answer.error)
			answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	}
	return NULL;
}

void watch_event_opens(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { LENGTH(filter), filter };

	if (!job_next(JOB_COUNTING_CODE, NULL))
		return;
	counting_codes = job_list(JOB_COUNTING_CODE);
	listener = must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW |
					SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
				&program),
			"watch for absent events");
	start_thread(answer_calls, NULL);
}
