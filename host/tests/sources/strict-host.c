// SPDX-License-Identifier: MIT
/*
 * For LD_PRELOAD: makes the nested rig's kernel refuse what another host's would.
 *
 *   LEAST_PERIOD=N   as x86_pmu_check_period() does on Nehalem and Haswell
 *   MEDIATED=FILE    as mediated_pmu_account_event() does in Linux 7.2, while that file exists
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_ARGUMENTS 6

static __typeof__(ioctl) *next_ioctl;
static __typeof__(syscall) *next_syscall;

static int refuse(int cause)
{
	errno = cause;
	return -1;
}

int ioctl(int fd, unsigned long request, ...)
{
	const char *least = request == PERF_EVENT_IOC_PERIOD ? getenv("LEAST_PERIOD") : NULL;
	uint64_t *argument;
	va_list list;

	va_start(list, request);
	argument = va_arg(list, uint64_t *);
	va_end(list);
	if (least && *argument < strtoull(least, NULL, 10))
		return refuse(EINVAL);
	if (!next_ioctl)
		next_ioctl = dlsym(RTLD_NEXT, "ioctl");
	return next_ioctl(fd, request, argument);
}

long syscall(long sysno, ...)
{
	const char *mark = sysno == SYS_perf_event_open ? getenv("MEDIATED") : NULL;
	const struct perf_event_attr *attr;
	void *a[MAX_ARGUMENTS];
	va_list list;

	va_start(list, sysno);
	for (int i = 0; i < MAX_ARGUMENTS; i++)
		a[i] = va_arg(list, void *);
	va_end(list);
	attr = a[0];
	if (mark && !access(mark, F_OK) && !attr->exclude_guest)
		return refuse(EOPNOTSUPP);
	if (!next_syscall)
		next_syscall = dlsym(RTLD_NEXT, "syscall");
	return next_syscall(sysno, a[0], a[1], a[2], a[3], a[4], a[5]);
}
