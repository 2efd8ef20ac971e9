/* SPDX-License-Identifier: MIT */
#ifndef PROFILE_VIEWS_FIND_FUNCTION_H
#define PROFILE_VIEWS_FIND_FUNCTION_H

#include "profile/views/ranking.h"

/*
 * The rows of a ranking by function that a user means, in its order: those with that name, or else
 * with that name but for arguments and scopes, or else those of the one name that contains it.
 */
GPtrArray *find_functions(const struct ranking *ranking, const char *text, GError **error);

#endif
