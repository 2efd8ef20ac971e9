/* SPDX-License-Identifier: MIT */
/* Messages, and small things that every part of the command uses. */
#ifndef CLI_UTIL_H
#define CLI_UTIL_H

#include "base/error.h"
#include "base/paths.h"
#include "base/signals.h"
#include "base/text.h"

/* Prints one line on stderr. Control characters, whoever supplied them, are shown as escapes. */
void print_line(const char *text);
/* The same, after "vpmu: ". */
void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Complains, and exits with 125. Name the cause and the cure. */
_Noreturn void die(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* For calls that fail only when the host is short of something. Returns @result. */
int must(long result, const char *what);

/* Ends this process in the way that a wait status describes. */
_Noreturn void exit_like(int status);

/* Prints rows of tab-separated cells as aligned columns. */
void print_table(const GPtrArray *rows);

#endif
