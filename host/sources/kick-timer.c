// SPDX-License-Identifier: MIT
/* Timers that make a vCPU leave KVM_RUN. */
#include <signal.h>

#include "sources/kick-timer.h"
#include "sources/log.h"

/* glibc before 2.41 lacks the documented name. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

void kick_timer_set(struct vpmu_host_source *source, struct kick_timer *timer, clockid_t clock,
		    uint64_t delay_ns, bool repeats)
{
	struct itimerspec setting = { .it_value = { (time_t)(delay_ns / NS_PER_S),
						    (long)(delay_ns % NS_PER_S) } };

	if (repeats)
		setting.it_interval = setting.it_value;
	if (!timer->made && delay_ns) {
		struct sigevent kick = { .sigev_notify = SIGEV_THREAD_ID,
					 .sigev_signo = source->config.kick_signal };

		kick.sigev_notify_thread_id = source->tid;
		timer->made = !timer_create(clock, &kick, &timer->id);
		if (!timer->made)
			source_say(
				source,
				"cannot make a timer (%m), so overflow interrupts may be late; raise 'ulimit -i'");
	}
	if (timer->made)
		timer_settime(timer->id, 0, &setting, NULL);
}

void kick_timer_free(struct kick_timer *timer)
{
	if (timer->made)
		timer_delete(timer->id);
}
