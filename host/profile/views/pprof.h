/* SPDX-License-Identifier: MIT */
#ifndef PROFILE_VIEWS_PPROF_H
#define PROFILE_VIEWS_PPROF_H

#include <stdio.h>
#include "profile/views/calls.h"

/* All events, of which pprof first shows @event. Errors show in ferror(). */
void write_pprof(const struct calls *calls, unsigned int event, FILE *out);

#endif
