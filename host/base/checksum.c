// SPDX-License-Identifier: MIT
#include "base/checksum.h"

#define LONGEST_SUM 64

void checksum_of(GChecksumType type, const void *bytes, size_t size, void *sum, size_t sum_size)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(type);
	guint8 whole[LONGEST_SUM];

	g_checksum_update(checksum, bytes, (gssize)size);
	g_checksum_get_digest(checksum, whole, &(gsize){ sizeof(whole) });
	memcpy(sum, whole, sum_size);
}
