/* SPDX-License-Identifier: MIT */
/* Finds the lines of a function again after an edit, which may have moved or changed them. */
#ifndef PROFILE_VIEWS_LINE_MATCHING_H
#define PROFILE_VIEWS_LINE_MATCHING_H

#include "profile/views/change.h"

/* Each side has a struct change for each of its lines, and gets sorted. Returns them joined. Sets
 * *@is_guess if lines seem to have moved, and their texts are not known. */
GArray *match_lines(GArray *const lines[SIDES], bool *is_guess);

#endif
