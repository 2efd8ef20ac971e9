/* SPDX-License-Identifier: MIT */
/* Files that the user asked for. Each of these exits if it fails. */
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include <stdio.h>

/* Before a long job: whether the file could be written, without touching it. */
void output_check(const char *path);
FILE *output_open(const char *path);
/* Whether all so far has been written. */
void output_flush(FILE *file, const char *path);
void output_close(FILE *file, const char *path);

#endif
