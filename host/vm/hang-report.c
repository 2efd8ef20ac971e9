// SPDX-License-Identifier: MIT
#include <poll.h>
#include <signal.h>
#include "qemu/vcpu-report.h"
#include "vm/hang-report.h"
#include "vm/stacks.h"

#define REPORT_SECONDS (VCPU_REPORT_SECONDS + 7)

/* The lines are among those that the log shows at once. */
static void show_registers(pid_t qemu, struct log *log)
{
	gint64 deadline = g_get_monotonic_time() + REPORT_SECONDS * G_TIME_SPAN_SECOND;

	/* Somebody else may have asked before. */
	log_forget(log, VCPU_REPORT_END);
	kill(qemu, VCPU_REPORT_SIGNAL);
	while (!log_find(log, VCPU_REPORT_END)) {
		if (log->fd < 0 || g_get_monotonic_time() > deadline) {
			g_message("QEMU does not report the vCPUs' registers");
			return;
		}
		if (poll(&(struct pollfd){ .fd = log->fd, .events = POLLIN }, 1, 100) > 0)
			log_read(log);
	}
}

/* Neither step needs QEMU's main loop, and the second needs nothing of QEMU at all. */
void report_hang(pid_t qemu, struct log *log)
{
	show_registers(qemu, log);
	g_message("QEMU's threads:");
	report_stacks(qemu);
}
