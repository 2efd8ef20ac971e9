/* SPDX-License-Identifier: MIT */
/* What two CPUs do to each other at the same instant. */
#ifndef RACES_H
#define RACES_H

#include "test.h"

/* Tests go by the clock, since a round may have to wait for a time slice of the host's. */
bool time_is_up(void);
/* A short random wait, so that the CPUs meet at every offset. */
void dawdle(void);

#endif
