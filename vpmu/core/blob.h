/* SPDX-License-Identifier: MIT */
/*
 * What the saved formats share: little-endian numbers, in an envelope that starts with a magic
 * string, a version and the size, and ends with a checksum.
 */
#ifndef VPMU_CORE_BLOB_H
#define VPMU_CORE_BLOB_H

#include "core/error.h"

#define BLOB_MAGIC_SIZE 8
#define BLOB_HEADER_SIZE (BLOB_MAGIC_SIZE + 4 + 4)
#define BLOB_CHECKSUM_SIZE 4

struct blob_format {
	const char *magic;
	const char *title; /* as in "this is not a saved ..." */
	const char *noun; /* as in "the saved ... is corrupt" */
	uint32_t version, oldest_version;
	size_t least_size, most_size;
};

void blob_put(uint8_t **next, uint64_t value, size_t size);
void blob_put_text(uint8_t **next, const char *text, size_t size);
uint64_t blob_get(const uint8_t **next, size_t size);

/* Writes the envelope around a body. */
void blob_seal(const struct blob_format *format, uint8_t *blob, size_t size);
bool blob_check(const struct blob_format *format, const uint8_t *blob, size_t size,
		struct vpmu_error *error);

#endif
