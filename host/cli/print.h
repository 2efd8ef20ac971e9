/* SPDX-License-Identifier: MIT */
/* Messages, tables and the ways to exit. */
#ifndef CLI_PRINT_H
#define CLI_PRINT_H

#include "base/error.h"
#include "base/text.h"

/* From now on, prints what the other layers say with g_message() and g_info(). */
void print_remarks(void);

/* Prints one line on stderr. Control characters, whoever supplied them, are shown as escapes. */
void print_line(const char *text);
/* The same, after "vpmu: ". */
void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints rows of tab-separated cells as aligned columns. */
void print_table(const GPtrArray *rows);

/* Returns 0 if there is none. */
unsigned int terminal_width(void);

/* These complain, and exit with 125. Name the cause and the cure. */
_Noreturn void die(const char *format, ...) G_GNUC_PRINTF(1, 2);
_Noreturn void die_of(const GError *error);
/* As call_succeeded(), but it exits. Returns @result. */
int must(long result, const char *what);

/* Ends this process in the way that a wait status describes. */
_Noreturn void exit_like(int status);

#endif
