/* SPDX-License-Identifier: MIT */
/* The programs and libraries that a neutral run has used, other than the project's own. */
#ifndef BENCH_LIBRARIES_H
#define BENCH_LIBRARIES_H

#include "base/json.h"
#include "measure/target.h"

/* After the run: the digests of their code, by their files' names. */
json_object *libraries_used(const struct target *target);

/* One that only one side has used is a change of the project's, and no difference. */
bool libraries_fit(const json_object *stored, const json_object *run, GError **error);

#endif
