/* SPDX-License-Identifier: MIT */
/* Prints a ranking, as a table or for a program. */
#ifndef CLI_REPORT_ROWS_H
#define CLI_REPORT_ROWS_H

#include "cli/profile-options.h"

void print_ranking(const struct profile_options *options, const struct ranking *ranking);

/* The two fields of a line of source, and the part of JSON for reasons. */
void fields_line(struct fields *fields, struct source_line line);
void fields_reasons(struct fields *fields, const uint64_t *reasons);

#endif
