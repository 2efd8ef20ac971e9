// SPDX-License-Identifier: MIT
#include <string.h>

#include "sources/config.h"
#include "sources/error.h"

bool host_adopt(void *ours, size_t size, const void *theirs, const char *what,
		struct vpmu_error *error)
{
	uint32_t their_size = *(const uint32_t *)theirs;

	if (!their_size || their_size % sizeof(void *))
		return host_refuse(error, "set the %s config's size member to its sizeof", what);
	while (their_size > size) {
		if (((const char *)theirs)[--their_size])
			return host_refuse(error, "the %s config needs a newer libvpmu-host", what);
	}
	memset(ours, 0, size);
	memcpy(ours, theirs, their_size);
	return true;
}
