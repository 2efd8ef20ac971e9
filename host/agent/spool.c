// SPDX-License-Identifier: MIT
/* Keeps output in the guest until the command ends, as the host's pace would upset its timing. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>
#include "agent.h"

void spool_open(struct spool *spool, int pipe)
{
	spool->pipe = pipe;
	spool->file = must(memfd_create("output", MFD_CLOEXEC), "make room for the output");
}

void spool_take(struct spool *spool)
{
	static char bytes[65536];
	ssize_t length;

	if (spool->pipe < 0)
		return;
	while ((length = read(spool->pipe, bytes, sizeof(bytes))) > 0) {
		if (write(spool->file, bytes, length) != length)
			fail("the command's output does not fit in the guest: raise --mem");
	}
	if (!length || errno != EAGAIN) {
		close(spool->pipe);
		spool->pipe = -1;
	}
}

int spool_finish(struct spool *spool)
{
	spool_take(spool);
	must(lseek(spool->file, 0, SEEK_SET), "rewind the output");
	return spool->file;
}
