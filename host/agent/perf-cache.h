/* SPDX-License-Identifier: MIT */
/* `perf record` keeps the kernel's symbols under $HOME, which may be thrown away. */
#ifndef AGENT_PERF_CACHE_H
#define AGENT_PERF_CACHE_H

#include <time.h>

#include "agent/protocol.h"

/* Returns -1 unless perf has cached them since that time. */
int open_cached_kallsyms(time_t since, char build_id[BUILD_ID_DIGITS]);

#endif
