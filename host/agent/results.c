// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include "agent/fail.h"
#include "agent/job.h"
#include "agent/results.h"

int gather_results(void)
{
	int all = must(memfd_create("results", MFD_CLOEXEC), "make room for the results");
	const char *pattern = job_next(JOB_RESULTS, NULL);
	glob_t found;

	if (!pattern || glob(pattern, GLOB_BRACE, NULL, &found))
		return all;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		int fd = must(open(found.gl_pathv[i], O_RDONLY | O_NONBLOCK), "open the results");

		must(sendfile(all, fd, NULL, MAX_RESULTS - lseek(all, 0, SEEK_CUR)),
		     "copy the results");
		close(fd);
	}
	globfree(&found);
	must(lseek(all, 0, SEEK_SET), "rewind the results");
	return all;
}
