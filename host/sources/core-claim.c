// SPDX-License-Identifier: MIT
/*
 * Claims are one-byte read locks on the lock directory itself. So nothing in it is ever created
 * or read, any user who can open it takes part, and the kernel drops a dead process's claims.
 *
 * Each core has two ranges of offsets, both indexed by ticket: one for those in its queue, and
 * one for its owner. Read locks do not exclude each other, so a claim first locks and then looks
 * for others. Of two that race, at least one sees the other and backs off.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "sources/core-claim.h"
#include "sources/error.h"

/* Another program's locks can be anywhere and of any number, so searches have a limit. */
#define MAX_PROBES 1024
#define TICKETS (INT64_C(1) << 48)

_Static_assert(sizeof(off_t) == sizeof(int64_t), "tickets need 64-bit file offsets");

enum range {
	QUEUE,
	OWNER,
	RANGES
};

static struct flock span(const struct claim *claim, enum range range, int64_t from, int64_t to)
{
	return (struct flock){
		.l_whence = SEEK_SET,
		.l_start = ((int64_t)claim->core * RANGES + range) * TICKETS + from,
		.l_len = to - from,
	};
}

static bool set_lock(const struct claim *claim, enum range range, short type)
{
	struct flock lock = span(claim, range, claim->ticket, claim->ticket + 1);

	lock.l_type = type;
	return !fcntl(claim->directory, F_OFD_SETLK, &lock);
}

/* Any ticket of another claim's that is at least @from and below @to, or NO_TICKET. */
static int64_t find(const struct claim *claim, enum range range, int64_t from, int64_t to)
{
	struct flock lock = span(claim, range, from, to);
	int64_t start = lock.l_start;

	if (from >= to)
		return NO_TICKET;
	lock.l_type = F_WRLCK;
	if (fcntl(claim->directory, F_OFD_GETLK, &lock))
		return from;
	if (lock.l_type == F_UNLCK)
		return NO_TICKET;
	return lock.l_start > start ? from + (lock.l_start - start) : from;
}

bool claim_open(struct claim *claim, const char *directory, struct vpmu_error *error)
{
	*claim = (struct claim){ .directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	if (claim->directory >= 0 && set_lock(claim, QUEUE, F_RDLCK)) {
		claim_release(claim);
		return true;
	}
	host_refuse(error,
		    "cannot take locks on %s: %s; make it a local directory that all VMs can read",
		    directory, strerror(errno));
	claim_close(claim);
	return false;
}

void claim_close(struct claim *claim)
{
	if (claim->directory >= 0)
		close(claim->directory);
}

void claim_release(struct claim *claim)
{
	struct flock everything = { .l_type = F_UNLCK, .l_whence = SEEK_SET };

	fcntl(claim->directory, F_OFD_SETLK, &everything);
}

void claim_queue(struct claim *claim, unsigned int core)
{
	claim_release(claim);
	claim->core = core;
	claim->ticket = 0;
	for (int probe = 0; probe < MAX_PROBES; probe++) {
		int64_t other = find(claim, QUEUE, claim->ticket, TICKETS - 1);

		if (other == NO_TICKET)
			break;
		claim->ticket = other + 1;
	}
	set_lock(claim, QUEUE, F_RDLCK);
}

int64_t claim_owner(const struct claim *claim)
{
	return find(claim, OWNER, 0, TICKETS);
}

unsigned int claim_count_ahead(const struct claim *claim)
{
	int64_t from = 0, lowest = claim->ticket;
	unsigned int count = 0;

	/* The kernel names any one lock in a range, so narrow it until the lowest is known. */
	for (int probe = 0; probe < MAX_PROBES; probe++) {
		int64_t other = find(claim, QUEUE, from, lowest);

		if (other != NO_TICKET) {
			lowest = other;
		} else if (lowest == claim->ticket) {
			break;
		} else {
			count++;
			from = lowest + 1;
			lowest = claim->ticket;
		}
	}
	return count;
}

bool claim_anyone_behind(const struct claim *claim)
{
	return find(claim, QUEUE, claim->ticket + 1, TICKETS) != NO_TICKET;
}

bool claim_take(struct claim *claim)
{
	if (set_lock(claim, OWNER, F_RDLCK) && claim_owner(claim) == NO_TICKET)
		return true;
	set_lock(claim, OWNER, F_UNLCK);
	return false;
}

bool claim_take_idle(struct claim *claim, unsigned int core)
{
	claim_queue(claim, core);
	if (!claim->ticket && claim_take(claim))
		return true;
	claim_release(claim);
	return false;
}
