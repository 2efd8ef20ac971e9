/* SPDX-License-Identifier: MIT */
#ifndef PROFILE_VIEWS_PAGE_H
#define PROFILE_VIEWS_PAGE_H

#include <stdio.h>
#include "profile/views/annotation.h"

/* The flame graph, the table and the annotated functions, in HTML. Errors show in ferror(). */
void write_page(struct annotator *annotator, FILE *out);

#endif
