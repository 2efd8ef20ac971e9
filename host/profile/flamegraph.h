/* SPDX-License-Identifier: MIT */
/* Call paths, as text and as a picture. Errors show in ferror(). */
#ifndef PROFILE_FLAMEGRAPH_H
#define PROFILE_FLAMEGRAPH_H

#include <stdio.h>
#include "profile/calls.h"

/* A line for each path: its task and functions, joined by semicolons, and its weight. */
void write_folded(const struct calls *calls, FILE *out);

/* One SVG file that needs no other. The texts are plain. */
void write_flamegraph(const struct calls *calls, const char *title, const char *unit, FILE *out);

#endif
