/* SPDX-License-Identifier: MIT */
/* vpmu's own section of a profile, after its version: the events, and the names of the code. */
#ifndef PROFILE_FILE_NAMES_SECTION_H
#define PROFILE_FILE_NAMES_SECTION_H

#include "profile/file/stream.h"
#include "profile/profile.h"

#define VPMU_SECTION_VERSION 2

#define SECTION_LACKS_CALLERS 1

/* Has the code that a describer has finished with. */
void names_write(FILE *file, const struct code *code, const struct profile_info *info);

bool names_read(struct input *input, uint32_t version, struct code *code,
		struct profile_info *info);

#endif
