/* SPDX-License-Identifier: MIT */
#ifndef BASE_READ_H
#define BASE_READ_H

#include <glib.h>

/* The start of a file, which may be a pipe or have no end. Returns NULL and sets errno on failure.
 */
GString *read_at_most(const char *path, size_t size);

#endif
