/* SPDX-License-Identifier: MIT */
/* ~/.debug, where stock perf finds symbols by build id. Nothing that was there is replaced. */
#ifndef PROFILE_FILE_PERF_CACHE_H
#define PROFILE_FILE_PERF_CACHE_H

#include "profile/code.h"

/*
 * Adds the objects that samples used. It also gives the kernel a build id, made from the symbols
 * that were used. No real kernel has it, so perf cannot take the host's symbols for the guest's.
 */
bool perf_cache_fill(struct code *code, GError **error);

/* Where that has put the file with this build id. */
char *perf_cache_path(const struct build_id *id);

/* Takes over what a guest's own perf has just cached, here or in the guest. It is not trusted. */
bool perf_cache_adopt_kallsyms(const char *build_id, const char *text, size_t size, GError **error);

#endif
