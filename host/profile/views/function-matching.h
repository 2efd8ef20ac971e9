/* SPDX-License-Identifier: MIT */
/* Finds the functions of one build again in another, which may have other paths and addresses. */
#ifndef PROFILE_VIEWS_FUNCTION_MATCHING_H
#define PROFILE_VIEWS_FUNCTION_MATCHING_H

#include "profile/views/change.h"
#include "profile/views/ranking.h"

/*
 * Gives each side's functions, by their numbers, a group from 1: those of one group are the same
 * function. Returns the highest. Release the lists with g_free().
 */
uint32_t match_functions(struct ranking *const rankings[SIDES], uint32_t *groups[SIDES]);

#endif
