/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_KICK_TIMER_H
#define VPMU_SOURCES_KICK_TIMER_H

#include "sources/backend.h"

/* Sends the kick signal. Made when it is first set. */
struct kick_timer {
	timer_t id;
	bool made;
};

/* Call it on the vCPU's thread, always with the same clock. A @delay_ns of 0 stops the timer. */
void kick_timer_set(struct vpmu_host_source *source, struct kick_timer *timer, clockid_t clock,
		    uint64_t delay_ns, bool repeats);
void kick_timer_free(struct kick_timer *timer);

#endif
