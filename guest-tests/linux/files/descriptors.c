// SPDX-License-Identifier: MIT
/* Operations that open, close and lock files, which stay open in numbered slots. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "operations.h"

static const struct slot empty_slot = { .fd = -1, .kind = MISSING };
struct slot slots[SLOT_COUNT];

void init_slots(void)
{
	for (int i = 0; i < SLOT_COUNT; i++)
		slots[i] = empty_slot;
}

static int close_slot(struct slot *slot)
{
	struct flock whole_file = { .l_type = F_UNLCK };
	int fd = slot->fd;

	/* Whether a mapping keeps the locks of a closed file is different on overlayfs. */
	if (fd >= 0 && is_mapped(&slot->opened) &&
	    (flock(fd, LOCK_UN) || fcntl(fd, F_OFD_SETLK, &whole_file)))
		err(1, "unlocking #%td", slot - slots);
	*slot = empty_slot;
	return close(fd);
}

static void replace_slot(struct slot *slot, struct slot new)
{
	if (slot->fd >= 0 && close_slot(slot))
		err(1, "closing #%td", slot - slots);
	*slot = new;
}

void close_slots(void)
{
	for (int i = 0; i < SLOT_COUNT; i++)
		replace_slot(&slots[i], empty_slot);
}

void descriptor_path(const struct slot *slot, char name[MAX_PATH])
{
	snprintf(name, MAX_PATH, "/proc/self/fd/%d", slot->fd);
}

off_t file_size(const struct slot *slot)
{
	struct stat status;

	if (!(slot->kind & REGULAR))
		return 0;
	if (fstat(slot->fd, &status))
		err(1, "fstat of #%td", slot - slots);
	return status.st_size;
}

/* What it holds is closed once there is something to take its place. */
static struct slot *choose_new_slot(void)
{
	printf(" into");
	return choose_slot(chance(50) ? MISSING : EXISTING | MISSING);
}

static void open_into_slot(const struct path *path, int flags, mode_t mode)
{
	struct slot *slot = choose_new_slot();
	struct slot new = { .opened_to_append = flags & O_APPEND };

	/* Opening a FIFO must not wait for its other end. */
	new.fd = openat(path->directory, path->name, flags | O_NONBLOCK, mode);
	if (!report(new.fd))
		return;
	if (fstat(new.fd, &new.opened))
		err(1, "fstat of a new descriptor");
	print_status(&new.opened);
	/* How much a FIFO holds depends on the page size. */
	if (S_ISFIFO(new.opened.st_mode)) {
		close(new.fd);
		return;
	}
	if (flags & O_TRUNC)
		limit_mappings(&new.opened);
	new.kind = S_ISDIR(new.opened.st_mode) ? DIRECTORY : REGULAR;
	if ((flags & O_ACCMODE) != O_WRONLY)
		new.kind |= READABLE;
	if ((flags & O_ACCMODE) != O_RDONLY)
		new.kind |= WRITABLE;
	if ((flags & O_TMPFILE) == O_TMPFILE)
		new.kind |= TEMPORARY;
	replace_slot(slot, new);
}

static int choose_access_flags(void)
{
	const struct flag modes[] = { FLAG(O_RDONLY), FLAG(O_WRONLY), FLAG(O_RDWR), FLAG(O_RDWR),
				      FLAG(O_RDWR) };
	int flags = choose_one_flag(modes, ARRAY_SIZE(modes));

	flags |= choose_flag(FLAG(O_TRUNC), 12);
	return flags | choose_flag(FLAG(O_APPEND), 15);
}

static void do_open(void)
{
	struct path path = choose_path_at(chance(70) ? REGULAR : EXISTING & ~DIRECTORY);
	int flags = choose_access_flags();

	flags |= choose_flag(FLAG(O_NOFOLLOW), 20);
	flags |= choose_flag(FLAG(O_DIRECTORY), 3);
	open_into_slot(&path, flags, 0);
}

/* Never with O_DIRECTORY: what the two do together changed in Linux 6.4. */
static void do_create(void)
{
	struct path path = choose_path_at(chance(60) ? MISSING : MISSING | REGULAR | SYMLINK);
	int flags = O_CREAT | choose_access_flags();

	flags |= choose_flag(FLAG(O_EXCL), 30);
	flags |= choose_flag(FLAG(O_NOFOLLOW), 20);
	open_into_slot(&path, flags, choose_mode(false));
}

static void do_open_directory(void)
{
	struct path path = choose_path_at(DIRECTORY);
	int flags = choose_flag(FLAG(O_DIRECTORY), 70);

	flags |= choose_flag(FLAG(O_NOFOLLOW), 20);
	open_into_slot(&path, flags, 0);
}

static void do_open_tmpfile(void)
{
	struct path path = choose_path_at(DIRECTORY);
	int flags = O_TMPFILE | choose_access_flags();

	flags |= choose_flag(FLAG(O_EXCL), 15);
	open_into_slot(&path, flags, choose_mode(false));
}

static void do_reopen(void)
{
	struct path path = { .directory = AT_FDCWD };

	descriptor_path(choose_slot(REGULAR), path.name);
	open_into_slot(&path, choose_access_flags(), 0);
}

static void do_close(void)
{
	report(close_slot(choose_slot(chance(50) ? EXISTING : EXISTING | MISSING)));
}

static void do_dup(void)
{
	struct slot new = *choose_slot(EXISTING);
	struct slot *slot = choose_new_slot();

	new.fd = dup(new.fd);
	if (report(new.fd))
		replace_slot(slot, new);
}

static void do_setfl(void)
{
	struct slot *slot = choose_slot(REGULAR);

	report(fcntl(slot->fd, F_SETFL, choose_flag(FLAG(O_APPEND), 35)));
}

/* Mostly one whose file is in another slot too, so that locks conflict. */
static struct slot *choose_slot_to_lock(void)
{
	unsigned int count = 0;
	struct slot *shared[SLOT_COUNT], *slot;

	for (slot = slots; slot < slots + SLOT_COUNT; slot++) {
		for (struct slot *other = slots; other < slots + SLOT_COUNT; other++) {
			if (other != slot && (slot->kind & REGULAR) &&
			    same_file(&slot->opened, &other->opened)) {
				shared[count++] = slot;
				break;
			}
		}
	}
	if (count && chance(80)) {
		slot = shared[random_below(count)];
		printf(" #%td", slot - slots);
	} else {
		slot = choose_slot(REGULAR);
	}
	if (!(slot->kind & DIRECTORY))
		return slot;
	report_skipped("directory");
	return NULL;
}

static void do_flock(void)
{
	const struct flag types[] = { FLAG(LOCK_SH), FLAG(LOCK_SH), FLAG(LOCK_EX), FLAG(LOCK_EX),
				      FLAG(LOCK_UN) };
	struct slot *slot = choose_slot_to_lock();

	if (slot)
		report(flock(slot->fd, choose_one_flag(types, ARRAY_SIZE(types)) | LOCK_NB));
}

static struct flock choose_range_lock(bool may_unlock)
{
	const struct flag types[] = { FLAG(F_RDLCK), FLAG(F_WRLCK), FLAG(F_WRLCK), FLAG(F_UNLCK) };
	struct flock lock = { .l_whence = SEEK_SET };

	lock.l_type = (short)choose_one_flag(types, ARRAY_SIZE(types) - !may_unlock);
	lock.l_start = random_below(40);
	lock.l_len = chance(25) ? 0 : 1 + random_below(40);
	printf(" offset=%ld length=%ld", lock.l_start, lock.l_len);
	return lock;
}

static void do_ofd_setlk(void)
{
	struct slot *slot = choose_slot_to_lock();
	struct flock lock;

	if (!slot)
		return;
	lock = choose_range_lock(true);
	report(fcntl(slot->fd, F_OFD_SETLK, &lock));
}

static void do_ofd_getlk(void)
{
	struct slot *slot = choose_slot_to_lock();
	struct flock lock;

	if (!slot)
		return;
	lock = choose_range_lock(false);
	/* Which of several conflicting locks comes back is unspecified. */
	if (report(fcntl(slot->fd, F_OFD_GETLK, &lock)))
		printf(lock.l_type == F_UNLCK ? " free" : " conflict");
}

const struct operation descriptor_operations[] = {
	{ "open", do_open, 35 },
	{ "create", do_create, 45 },
	{ "open-directory", do_open_directory, 24 },
	{ "open-tmpfile", do_open_tmpfile, 14 },
	{ "reopen", do_reopen, 22 },
	{ "close", do_close, 35 },
	{ "dup", do_dup, 10 },
	{ "setfl", do_setfl, 12 },
	{ "flock", do_flock, 25 },
	{ "ofd-setlk", do_ofd_setlk, 30 },
	{ "ofd-getlk", do_ofd_getlk, 16 },
	{ 0 },
};
