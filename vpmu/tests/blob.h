/* SPDX-License-Identifier: MIT */
/* Saved states as values, for the tests and the fuzzers. */
#ifndef VPMU_TESTS_BLOB_H
#define VPMU_TESTS_BLOB_H

#include <stdio.h>
#include <string.h>
#include <vpmu/state.h>
#include <zlib.h>

#include "rig.h"

struct blob {
	size_t size;
	uint8_t bytes[2560];
};

static inline struct blob save(const struct rig *rig)
{
	struct blob blob = { 0 };

	blob.size = vpmu_save(rig->pmu, blob.bytes, sizeof(blob.bytes));
	return blob;
}

static inline bool same_blob(const struct blob *a, const struct blob *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

/* Puts the checksum right. */
static inline void seal(struct blob *blob)
{
	uLong crc = crc32(0, blob->bytes, (uInt)blob->size - 4);

	for (size_t i = 0; i < 4; i++)
		blob->bytes[blob->size - 4 + i] = (uint8_t)(crc >> 8 * i);
}

/* For a fuzzer, since no mutation would get past the size and the checksum. */
static inline void seal_with_size(struct blob *blob)
{
	blob->bytes[12] = (uint8_t)blob->size;
	blob->bytes[13] = (uint8_t)(blob->size >> 8);
	seal(blob);
}

/* Empty if there is no such file. */
static inline struct blob read_blob(const char *path)
{
	FILE *file = fopen(path, "rb");
	struct blob blob = { 0 };

	if (file) {
		blob.size = fread(blob.bytes, 1, sizeof(blob.bytes), file);
		fclose(file);
	}
	return blob;
}

#endif
