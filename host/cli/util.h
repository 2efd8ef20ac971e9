/* SPDX-License-Identifier: MIT */
/* Messages, and small things that every part of the command uses. */
#ifndef CLI_UTIL_H
#define CLI_UTIL_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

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

/* The signals with which people end a program, less those that our parent left ignored. */
sigset_t ending_signals(void);
/* Signals are for the thread that runs the guest. */
GThread *thread_without_signals(const char *name, GThreadFunc function, void *data);

/* A file of vpmu's own, such as "share/vpmu/init", found from the executable's place. */
char *installed_path(const char *relative);

/* Returns why a path is not a readable regular file, or NULL if it is one. */
const char *file_problem(const char *path);
bool is_same_file(const char *first, const char *second);
/* The number of our descriptor that a path such as /dev/fd/1 stands for, or -1. */
int descriptor_named(const char *path);
/* Where a symbolic link leads, whether or not anything is there. Stops at a descriptor's name. */
char *follow_links(const char *path);

GPtrArray *strings_new(void);
void strings_add(GPtrArray *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Prints rows of tab-separated cells as aligned columns. */
void print_table(const GPtrArray *rows);

#endif
