/* SPDX-License-Identifier: MIT */
/* The table of functions that report and top show. */
#ifndef PROFILE_RANKING_H
#define PROFILE_RANKING_H

#include "profile/calls.h"
#include "profile/perf-file.h"

char *ranking_title(const struct calls *calls, const struct profile_info *info);

/* With no function, the heading. */
char *ranking_row(const struct calls *calls, const struct function *function, bool with_total);

#endif
