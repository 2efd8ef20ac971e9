// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "core/blob.h"

/* CRC-32 as in zlib, which the engine may not link. */
static uint32_t checksum(const uint8_t *bytes, size_t size)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < size; i++) {
		crc ^= bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return ~crc;
}

void blob_put(uint8_t **next, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		*(*next)++ = (uint8_t)(value >> 8 * i);
}

void blob_put_text(uint8_t **next, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		blob_put(next, *text ? (uint8_t)*text++ : 0, 1);
}

uint64_t blob_get(const uint8_t **next, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)(*next)[i] << 8 * i;
	*next += size;
	return value;
}

void blob_seal(const struct blob_format *format, uint8_t *blob, size_t size)
{
	uint8_t *next = blob, *end = blob + size - BLOB_CHECKSUM_SIZE;

	blob_put_text(&next, format->magic, BLOB_MAGIC_SIZE);
	blob_put(&next, format->version, 4);
	blob_put(&next, size, 4);
	blob_put(&end, checksum(blob, size - BLOB_CHECKSUM_SIZE), BLOB_CHECKSUM_SIZE);
}

bool blob_check(const struct blob_format *format, const uint8_t *blob, size_t size,
		struct vpmu_error *error)
{
	const char *noun = format->noun;
	const uint8_t *next, *end;
	uint64_t version, stated_size;

	if (size &&
	    memcmp(blob, format->magic, size < BLOB_MAGIC_SIZE ? size : BLOB_MAGIC_SIZE) != 0)
		return refuse(error, "this is not a saved %s", format->title);
	if (size < format->least_size)
		return refuse(error, "the saved %s is truncated: it has only %zu bytes", noun,
			      size);
	next = blob + BLOB_MAGIC_SIZE;
	version = blob_get(&next, 4);
	stated_size = blob_get(&next, 4);
	if (stated_size > format->most_size || stated_size < size)
		return refuse(error,
			      "the saved %s is corrupt: it has %zu bytes, and claims %" PRIu64,
			      noun, size, stated_size);
	if (stated_size > size)
		return refuse(error,
			      "the saved %s is truncated: it has %zu of its %" PRIu64 " bytes",
			      noun, size, stated_size);
	end = blob + size - BLOB_CHECKSUM_SIZE;
	if (!version ||
	    blob_get(&end, BLOB_CHECKSUM_SIZE) != checksum(blob, size - BLOB_CHECKSUM_SIZE))
		return refuse(error, "the saved %s is corrupt: its checksum is wrong", noun);
	if (version > format->version)
		return refuse(error,
			      "the saved %s is newer than this vpmu: it has format %" PRIu64
			      ", and only up to %" PRIu32 " are known; upgrade vpmu",
			      noun, version, format->version);
	if (version < format->oldest_version)
		return refuse(error, "the saved %s has format %" PRIu64 ", which no release wrote",
			      noun, version);
	return true;
}
