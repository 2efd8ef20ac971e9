/* SPDX-License-Identifier: MIT */
/* From a finding to a value in a core file. */
#ifndef CALIBRATE_SETTING_H
#define CALIBRATE_SETTING_H

#include "calibrate/experiment.h"

/* Why the finding is not to be trusted, or NULL if it is. */
const char *finding_doubt(const struct finding *finding);

/* @base_value gives what timing cannot show: micro-operations, and a TLB's ways. */
char *finding_text(const struct finding *finding, const char *base_value, uint32_t line);

#endif
