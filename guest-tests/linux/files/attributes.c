// SPDX-License-Identifier: MIT
/* Operations on modes, owners, times and extended attributes, by path or by descriptor. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "operations.h"

/* All of a file's values must fit into the one block that ext4 has for them. */
#define MAX_XATTR_VALUE 200

static void report_status(int result, const struct stat *status)
{
	if (!report(result))
		return;
	print_status(status);
	for (int i = 0; i < SLOT_COUNT; i++)
		if (slots[i].fd >= 0 && same_file(&slots[i].opened, status))
			printf(" is=#%d", i);
}

static void do_stat(void)
{
	struct path path = choose_path_at(EXISTING);
	int flags = choose_flag(FLAG(AT_SYMLINK_NOFOLLOW), 50);
	struct stat status;

	report_status(fstatat(path.directory, path.name, &status, flags), &status);
}

static void do_fstat(void)
{
	struct stat status;

	report_status(fstat(choose_slot(EXISTING)->fd, &status), &status);
}

static void do_access(void)
{
	struct path path = choose_path_at(EXISTING);
	int mode = choose_flag(FLAG(R_OK), 50);

	mode |= choose_flag(FLAG(W_OK), 50);
	mode |= choose_flag(FLAG(X_OK), 30);
	report(faccessat(path.directory, path.name, mode, 0));
}

static void do_chmod(void)
{
	struct path path = choose_path_at(EXISTING);
	struct stat status;
	bool directory = !fstatat(path.directory, path.name, &status, 0) && S_ISDIR(status.st_mode);

	report(fchmodat(path.directory, path.name, choose_mode(directory), 0));
}

static void do_fchmod(void)
{
	struct slot *slot = choose_slot(EXISTING);

	report(fchmod(slot->fd, choose_mode(slot->kind & DIRECTORY)));
}

static void do_umask(void)
{
	static const mode_t masks[] = { 0, 002, 022, 027, 077 };
	mode_t mask = chance(5) ? 0222 : RANDOM_ELEMENT(masks);

	printf(" %04o = %04o", mask, umask(mask));
}

static void do_fchown(void)
{
	struct slot *slot = choose_slot(EXISTING);
	bool user = chance(70);
	bool group = chance(70);

	printf("%s%s", user ? " user" : "", group ? " group" : "");
	report(fchown(slot->fd, user ? geteuid() : (uid_t)-1, group ? getegid() : (gid_t)-1));
}

static struct timespec choose_time(const char *label)
{
	struct timespec time = { 0 };

	if (chance(25)) {
		time.tv_nsec = chance(50) ? UTIME_NOW : UTIME_OMIT;
		printf(" %s=%s", label, time.tv_nsec == UTIME_NOW ? "now" : "omit");
		return time;
	}
	time.tv_sec = OLD_TIMES_START + random_below(OLD_TIMES_END - OLD_TIMES_START);
	time.tv_nsec = random_below(1000000000);
	print_time(label, time);
	return time;
}

/* An empty name stands for the descriptor itself. */
static void set_times(int fd, const char *name, int flags)
{
	struct timespec times[2];
	struct stat status;
	bool found = !fstatat(fd, name, &status, flags | AT_EMPTY_PATH);

	times[0] = choose_time("atime");
	times[1] = choose_time("mtime");
	/* Stores to a mapping change the time at no fixed moment. */
	if (found && is_mapped_writable(&status)) {
		report_skipped("mapped");
		return;
	}
	if (!report(*name ? utimensat(fd, name, times, flags) : futimens(fd, times)) || !found)
		return;
	if (fstatat(fd, name, &status, flags | AT_EMPTY_PATH))
		err(1, "stat after setting times");
	print_status(&status);
	/* A link can be on the way to itself, and following it is an access. */
	if (times[0].tv_sec && !S_ISLNK(status.st_mode))
		print_time("atime", status.st_atim);
}

static void do_utimensat(void)
{
	struct path path = choose_path_at(EXISTING);

	set_times(path.directory, path.name, choose_flag(FLAG(AT_SYMLINK_NOFOLLOW), 40));
}

static void do_futimens(void)
{
	set_times(choose_slot(EXISTING)->fd, "", 0);
}

/* Returns NULL if it chose a path instead. */
static struct slot *choose_slot_or_path(struct path *path, unsigned int wanted)
{
	if (chance(60))
		return choose_slot(wanted);
	*path = choose_path(chance(80) ? REGULAR | DIRECTORY : EXISTING);
	return NULL;
}

static const char *choose_xattr_name(void)
{
	static const char *const names[] = { "user.a", "user.b", "user.third" };
	const char *name = chance(60) ? names[0] : RANDOM_ELEMENT(names);

	printf(" %s", name);
	return name;
}

static void do_setxattr(void)
{
	const struct flag conditions[] = { FLAG(XATTR_CREATE), FLAG(XATTR_REPLACE) };
	struct path path;
	struct slot *slot = choose_slot_or_path(&path, EXISTING);
	const char *name = choose_xattr_name();
	int flags = chance(35) ? choose_one_flag(conditions, ARRAY_SIZE(conditions)) : 0;
	size_t length = chance(10) ? 0 : random_below(MAX_XATTR_VALUE);
	char value[MAX_XATTR_VALUE];

	printf(" length=%zu", length);
	random_bytes(value, length);
	if (!slot)
		report(setxattr(path.name, name, value, length, flags));
	else if (report(fsetxattr(slot->fd, name, value, length, flags)))
		slot->kind |= GIVEN_XATTR;
}

static void do_getxattr(void)
{
	static const size_t sizes[] = { 0, 20, MAX_XATTR_VALUE, MAX_XATTR_VALUE };
	struct path path;
	struct slot *slot = choose_slot_or_path(&path, EXISTING | GIVEN_XATTR);
	const char *name = choose_xattr_name();
	size_t size = RANDOM_ELEMENT(sizes);
	char value[MAX_XATTR_VALUE];
	ssize_t length;

	printf(" size=%zu", size);
	length = slot ? fgetxattr(slot->fd, name, value, size) :
			getxattr(path.name, name, value, size);
	if (report_number(length) && size)
		print_hash(value, length);
}

static ssize_t list_xattrs(const struct slot *slot, const struct path *path, char *list,
			   size_t size)
{
	return slot ? flistxattr(slot->fd, list, size) : listxattr(path->name, list, size);
}

static void do_listxattr(void)
{
	struct path path;
	struct slot *slot = choose_slot_or_path(&path, EXISTING | GIVEN_XATTR);
	bool too_small = chance(25);
	char list[1024];
	ssize_t length = list_xattrs(slot, &path, list, sizeof(list));

	/* Other attributes than the user's, such as security labels, must not matter. */
	if (too_small && length > 0 && memmem(list, length, "user.", strlen("user."))) {
		printf(" too-small");
		report(list_xattrs(slot, &path, list, length - 1));
	} else if (report(length)) {
		print_xattr_names(list, length);
	}
}

static void do_removexattr(void)
{
	struct path path;
	struct slot *slot = choose_slot_or_path(&path, EXISTING | GIVEN_XATTR);
	const char *name = choose_xattr_name();

	report(slot ? fremovexattr(slot->fd, name) : removexattr(path.name, name));
}

const struct operation attribute_operations[] = {
	{ "stat", do_stat, 40 },
	{ "fstat", do_fstat, 35 },
	{ "access", do_access, 14 },
	{ "chmod", do_chmod, 25 },
	{ "fchmod", do_fchmod, 16 },
	{ "umask", do_umask, 6 },
	{ "fchown", do_fchown, 10 },
	{ "utimensat", do_utimensat, 18 },
	{ "futimens", do_futimens, 16 },
	{ "setxattr", do_setxattr, 50 },
	{ "getxattr", do_getxattr, 30 },
	{ "listxattr", do_listxattr, 16 },
	{ "removexattr", do_removexattr, 16 },
	{ 0 },
};
