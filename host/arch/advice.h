/* SPDX-License-Identifier: MIT */
/* What to tell the user of a program that was built for another CPU than the model's. */
#ifndef ARCH_ADVICE_H
#define ARCH_ADVICE_H

#include <glib.h>
#include <vpmu/model.h>

void advise_older_cpu(GString *text, const struct vpmu_model *model);

const char *cpu_for(const struct vpmu_model *pmu);
const char *compiler_option_for(const struct vpmu_model *pmu);

#endif
