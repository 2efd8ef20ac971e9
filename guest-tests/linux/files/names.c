// SPDX-License-Identifier: MIT
/* Operations that make, move, remove and list names. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "operations.h"

static void do_mkdir(void)
{
	struct path path = choose_path_at(MISSING);

	report(mkdirat(path.directory, path.name, choose_mode(true)));
}

static void do_mkfifo(void)
{
	struct path path = choose_path_at(MISSING);

	report(mkfifoat(path.directory, path.name, choose_mode(false)));
}

static void do_rmdir(void)
{
	struct path path = choose_path_at(chance(75) ? EMPTY_DIRECTORY : DIRECTORY);

	report(unlinkat(path.directory, path.name, AT_REMOVEDIR));
}

static void do_unlink(void)
{
	struct path path = choose_path_at(EXISTING & ~DIRECTORY);

	report(unlinkat(path.directory, path.name, 0));
}

static void rename_to(unsigned int wanted, unsigned int flags)
{
	struct path from = choose_path_at(chance(70) ? EXISTING & ~DIRECTORY : EXISTING);
	struct path to = choose_path_at(wanted);

	report(renameat2(from.directory, from.name, to.directory, to.name, flags));
}

static void do_rename(void)
{
	rename_to(EXISTING | MISSING, 0);
}

static void do_rename_noreplace(void)
{
	rename_to(MISSING, RENAME_NOREPLACE);
}

static void do_rename_exchange(void)
{
	rename_to(EXISTING, RENAME_EXCHANGE);
}

static void do_link(void)
{
	struct path from = choose_path_at(EXISTING & ~DIRECTORY);
	struct path to = choose_path_at(MISSING);
	int flags = choose_flag(FLAG(AT_SYMLINK_FOLLOW), 25);

	report(linkat(from.directory, from.name, to.directory, to.name, flags));
}

/* Through /proc, as who may use AT_EMPTY_PATH changed in Linux 6.10. */
static void do_link_descriptor(void)
{
	struct slot *slot = choose_slot(chance(70) ? REGULAR | TEMPORARY : REGULAR);
	struct path to = choose_path_at(MISSING);
	char from[MAX_PATH];

	descriptor_path(slot, from);
	report(linkat(AT_FDCWD, from, to.directory, to.name, AT_SYMLINK_FOLLOW));
}

static void do_symlink(void)
{
	struct path path = choose_path_at(MISSING);
	char target[MAX_PATH];

	random_relative_name(target);
	printf(" target=%s", target);
	report(symlinkat(target, path.directory, path.name));
}

static void do_readlink(void)
{
	struct path path = choose_path_at(SYMLINK);
	size_t size = chance(20) ? 2 : MAX_PATH;
	char target[MAX_PATH];
	ssize_t length;

	printf(" size=%zu", size);
	length = readlinkat(path.directory, path.name, target, size);
	if (report_number(length))
		printf(" %.*s", (int)length, target);
}

/* A small buffer makes a listing resume in the middle. */
static size_t choose_listing_size(void)
{
	size_t size = chance(50) ? 32 + random_below(100) : 4096;

	printf(" size=%zu", size);
	return size;
}

static void do_list(void)
{
	struct path path = { AT_FDCWD, "." };
	size_t size;
	int fd;

	if (chance(15))
		printf(" .");
	else
		path = choose_path_at(DIRECTORY);
	size = choose_listing_size();
	fd = openat(path.directory, path.name, O_RDONLY | O_DIRECTORY);
	if (fd < 0) {
		report(fd);
		return;
	}
	report_listing(fd, size);
	close(fd);
}

static void do_rewind_and_list(void)
{
	struct slot *slot = choose_slot(DIRECTORY);
	size_t size = choose_listing_size();

	if (lseek(slot->fd, 0, SEEK_SET) < 0)
		report(-1);
	else
		report_listing(slot->fd, size);
}

const struct operation name_operations[] = {
	{ "mkdir", do_mkdir, 30 },
	{ "mkfifo", do_mkfifo, 6 },
	{ "rmdir", do_rmdir, 22 },
	{ "unlink", do_unlink, 50 },
	{ "rename", do_rename, 35 },
	{ "rename-noreplace", do_rename_noreplace, 14 },
	{ "rename-exchange", do_rename_exchange, 14 },
	{ "link", do_link, 20 },
	{ "link-descriptor", do_link_descriptor, 14 },
	{ "symlink", do_symlink, 26 },
	{ "readlink", do_readlink, 12 },
	{ "list", do_list, 20 },
	{ "rewind-and-list", do_rewind_and_list, 16 },
	{ 0 },
};
