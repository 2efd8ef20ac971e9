/* SPDX-License-Identifier: MIT */
/* A ranking as report, top and the page show it. */
#ifndef PROFILE_VIEWS_RANKING_TABLE_H
#define PROFILE_VIEWS_RANKING_TABLE_H

#include "profile/views/ranking.h"
#include "profile/views/table.h"

/* It has the first rows, up to @most. */
struct table *ranking_table(const struct ranking *ranking, guint most);

#endif
