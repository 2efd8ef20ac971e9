/* SPDX-License-Identifier: MIT */
/* GLib's checksums, as bytes. */
#ifndef BASE_CHECKSUM_H
#define BASE_CHECKSUM_H

#include <glib.h>

/* Gives the first @sum_size bytes, which must be no more than that type has. */
void checksum_of(GChecksumType type, const void *bytes, size_t size, void *sum, size_t sum_size);

#endif
