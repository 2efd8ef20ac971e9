/* SPDX-License-Identifier: MIT */
/*
 * How the layers below cli/ speak to the user. They return a GError for whatever ends the job, and
 * call g_message() for a remark that does not. With g_info() they pass on a line of QEMU's or the
 * guest's. cli/ prints all three.
 */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Sets an error from a message alone, which names the cause and the cure. Returns false. */
bool fail_with(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For the @result of a system call that fails only when the host is short of something. */
bool call_succeeded(long result, const char *what, GError **error);

#endif
