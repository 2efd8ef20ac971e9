/* SPDX-License-Identifier: MIT */
#ifndef PROFILE_VIEWS_CALLGRIND_H
#define PROFILE_VIEWS_CALLGRIND_H

#include <stdio.h>
#include "profile/views/calls.h"

/* All events, by line and by call, for KCachegrind. Errors show in ferror(). */
void write_callgrind(const struct calls *calls, FILE *out);

#endif
