// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdbool.h>
#include <unistd.h>
#include "agent/protocol.h"
#include "vm/job.h"
#include "vm/pids.h"

#define RANGE_SIZE 32768
#define RANGES (MAX_PID / RANGE_SIZE)
/* Many hosts have no ids beyond these. */
#define HOST_RANGES 2

/*
 * A claim is a lock on a byte of /tmp itself, which needs no file, holds among users, and ends with
 * vpmu. A directory takes only read locks, so two could have one: hence the second look.
 */
static bool claim(int tmp, int range)
{
	struct flock mine = { .l_type = F_RDLCK, .l_start = range, .l_len = 1 }, other = mine;

	other.l_type = F_WRLCK;
	if (fcntl(tmp, F_OFD_SETLK, &mine) || fcntl(tmp, F_OFD_GETLK, &other))
		return false;
	if (other.l_type == F_UNLCK)
		return true;
	mine.l_type = F_UNLCK;
	fcntl(tmp, F_OFD_SETLK, &mine);
	return false;
}

static bool is_the_hosts(int range)
{
	int current = getpid() / RANGE_SIZE;

	return range < HOST_RANGES || range == current || range == current + 1;
}

int job_add_pids(GString *job)
{
	int tmp = open("/tmp", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int range = g_random_int_range(HOST_RANGES, RANGES);

	/* If none is to be had, chance has to do. */
	for (int tries = 0; tries < RANGES && (is_the_hosts(range) || !claim(tmp, range)); tries++)
		range = (range + 1) % RANGES;
	/* Nor should a run find the files of the last one that had the range. */
	job_add(job, JOB_LAST_PID, "%d",
		range * RANGE_SIZE + g_random_int_range(0, RANGE_SIZE / 4));
	return tmp;
}
