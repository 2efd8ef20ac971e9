/* SPDX-License-Identifier: MIT */
/* Paths of calls as a picture. The texts are plain, and errors show in ferror(). */
#ifndef PROFILE_VIEWS_FLAMEGRAPH_H
#define PROFILE_VIEWS_FLAMEGRAPH_H

#include "profile/views/flame.h"

/* One SVG file that needs no other. Without a title, it is for a page that has its script. */
void write_flamegraph(const struct flame *flame, const char *title, const char *unit, FILE *out);

/* As fprintf(), but whatever the arguments have stays text. */
void put_markup(FILE *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
