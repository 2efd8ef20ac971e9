/* SPDX-License-Identifier: MIT */
/* From recipes to what runs in each guest. That may take a build, and a harness's list of cases. */
#ifndef BENCH_PLANNING_H
#define BENCH_PLANNING_H

#include "bench/gate-state.h"
#include "bench/subject.h"

/* Adds the subjects, and a benchmark for each recipe that fails. Fails itself for a user's mistake.
 */
bool plan_subjects(struct gate *gate, GError **error);
void remove_scratch(struct gate *gate);

/* Joins the two with a slash. Either may be NULL. */
char *name_within(const char *outer, const char *inner);
/* That of its one benchmark, or of its failure. */
char *recipe_name(const struct recipe *recipe, const struct vm_config *config);

#endif
