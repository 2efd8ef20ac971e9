// SPDX-License-Identifier: MIT
/* Lets an ordinary user use the msr and cpuid devices, as tools that program the PMU expect. */
#include <glob.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "agent.h"

static bool shared;

void share_cpu_devices(void)
{
	glob_t devices;

	/* Whoever restricts perf wants to see what a user without privileges sees. */
	if (!job_number(JOB_UID) || !file_holds("/proc/sys/kernel/perf_event_paranoid", "-1\n") ||
	    glob("/dev/cpu/[0-9]*/*", 0, NULL, &devices))
		return;
	for (size_t i = 0; i < devices.gl_pathc; i++)
		must(chown(devices.gl_pathv[i], job_number(JOB_UID), job_number(JOB_GID)),
		     "hand over %s", devices.gl_pathv[i]);
	globfree(&devices);
	shared = !access("/dev/cpu/0/msr", F_OK);
}

/* Whatever its mode, the msr device opens only with CAP_SYS_RAWIO. */
void become_user(uid_t user)
{
	struct __user_cap_header_struct self = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
		{ .permitted = CAP_TO_MASK(CAP_SYS_RAWIO),
		  .inheritable = CAP_TO_MASK(CAP_SYS_RAWIO) },
	};

	prctl(PR_SET_KEEPCAPS, (long)shared);
	must(setuid(user), "set the user");
	if (shared)
		must(syscall(SYS_capset, &self, sets) ?:
			     prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_SYS_RAWIO, 0L, 0L),
		     "keep the right to use MSRs");
}
