/* SPDX-License-Identifier: MIT */
/* Samples a loop, to count the interrupts and see how late they come. */
#ifndef COUNTED_SAMPLES_H
#define COUNTED_SAMPLES_H

#include "counted/cycles.h"

/* Samples instructions, or cycles if those are absent. */
void try_samples(struct pace pace);

#endif
