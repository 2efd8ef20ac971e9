// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "agent/job.h"
#include "agent/perf-cache.h"
#include "agent/protocol.h"

int open_cached_kallsyms(time_t since, char build_id[BUILD_ID_DIGITS])
{
	struct stat file;
	glob_t found;
	int fd = -1;

	if (chdir(job_variable("HOME") ?: "/") || chdir(".debug/[kernel.kallsyms]") ||
	    glob("*/kallsyms", 0, NULL, &found))
		return -1;
	for (size_t i = 0; i < found.gl_pathc && fd < 0; i++) {
		const char *path = found.gl_pathv[i];

		if (strcspn(path, "/") != BUILD_ID_DIGITS || stat(path, &file) ||
		    !S_ISREG(file.st_mode) || file.st_mtime < since)
			continue;
		memcpy(build_id, path, BUILD_ID_DIGITS);
		fd = open(path, O_RDONLY);
	}
	globfree(&found);
	return fd;
}
