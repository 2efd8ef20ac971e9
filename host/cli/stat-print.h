/* SPDX-License-Identifier: MIT */
/* Counts, in the three forms that `perf stat` has. */
#ifndef CLI_STAT_PRINT_H
#define CLI_STAT_PRINT_H

#include <stdio.h>
#include <vpmu/context.h>
#include <glib.h>
#include "monitor/protocol.h"

struct stat_format {
	FILE *file; /* NULL for stderr */
	const char *separator; /* or NULL */
	bool json;
	bool split;
};

struct stat_line {
	const char *event;
	const char *region; /* or NULL */
	uint64_t entries; /* into that */
	enum vpmu_fidelity fidelity;
	double interval_end; /* in seconds; negative without intervals */
	struct control_count row;
	const struct control_count *whole; /* if the row is shown as a share of that; or NULL */
	unsigned int depth; /* of such a share, below others */
};

void stat_print(const struct stat_format *format, const struct stat_line *line);
/* Only for people: the other forms have no such lines. */
void stat_print_text(const struct stat_format *format, const char *text, ...) G_GNUC_PRINTF(2, 3);

#endif
