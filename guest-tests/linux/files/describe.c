// SPDX-License-Identifier: MIT
/* Prints results, files and trees, leaving out whatever differs between two equal runs. */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "operations.h"

#define MAX_NAMES 64
#define LISTING_SIZE 4096

struct names {
	size_t count;
	struct name {
		char text[NAME_MAX + 1];
		unsigned char type;
	} entries[MAX_NAMES];
};

/* The first name that the description met for a file that has several. */
struct first_name {
	struct first_name *next;
	struct stat status;
	char path[];
};

static struct first_name *first_names;

bool same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

bool report(long result)
{
	const char *text = result < 0 ? strerrorname_np(errno) : "ok";

	if (text)
		printf(" = %s", text);
	else
		printf(" = E%d", errno);
	return result >= 0;
}

bool report_number(long result)
{
	if (result < 0)
		return report(result);
	printf(" = %ld", result);
	return true;
}

void report_skipped(const char *reason)
{
	printf(" = skipped (%s)", reason);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15 + 1;
	return hash ^ hash >> 32;
}

/* By words, as emulated guests are slow. All that run this are little-endian. */
static uint64_t add_to_hash(uint64_t hash, const char *data, size_t length)
{
	uint64_t word;
	size_t done;

	for (done = 0; done + sizeof(word) <= length; done += sizeof(word)) {
		memcpy(&word, data + done, sizeof(word));
		hash = mix(hash, word);
	}
	word = 0;
	memcpy(&word, data + done, length - done);
	return mix(mix(hash, word), length);
}

void print_hash(const void *data, size_t length)
{
	printf(" hash=%016lx", add_to_hash(0, data, length));
}

void print_time(const char *label, struct timespec time)
{
	if (time.tv_sec >= OLD_TIMES_START && time.tv_sec < OLD_TIMES_END)
		printf(" %s=%ld.%09ld", label, time.tv_sec, time.tv_nsec);
}

static const char *type_name(unsigned int type)
{
	switch (type) {
	case DT_REG:
		return "file";
	case DT_DIR:
		return "directory";
	case DT_LNK:
		return "symlink";
	case DT_FIFO:
		return "fifo";
	default:
		return "unknown";
	}
}

void print_status(const struct stat *status)
{
	printf(" %s mode=%04o links=%lu", type_name(IFTODT(status->st_mode)),
	       status->st_mode & ALLPERMS, status->st_nlink);
	if (!S_ISDIR(status->st_mode))
		printf(" size=%ld", status->st_size);
	if (status->st_uid != geteuid() || status->st_gid != getegid())
		printf(" owner=%u:%u", status->st_uid, status->st_gid);
	print_time("mtime", status->st_mtim);
}

static void add_name(struct names *names, const char *text, unsigned char type)
{
	size_t i = names->count++;

	if (i == MAX_NAMES)
		errx(1, "more than %d names in a list", MAX_NAMES);
	for (; i && strcmp(names->entries[i - 1].text, text) > 0; i--)
		names->entries[i] = names->entries[i - 1];
	snprintf(names->entries[i].text, sizeof(names->entries[i].text), "%s", text);
	names->entries[i].type = type;
}

static void sort_user_xattrs(struct names *names, const char *list, size_t length)
{
	names->count = 0;
	for (const char *name = list; name < list + length; name += strlen(name) + 1)
		if (!strncmp(name, "user.", strlen("user.")))
			add_name(names, name, DT_UNKNOWN);
}

void print_xattr_names(const char *list, size_t length)
{
	struct names names;

	sort_user_xattrs(&names, list, length);
	for (size_t i = 0; i < names.count; i++)
		printf(" %s", names.entries[i].text);
}

static int read_directory(struct names *names, int fd, size_t buffer_size)
{
	_Alignas(struct dirent64) char buffer[LISTING_SIZE];
	ssize_t length;

	names->count = 0;
	while ((length = getdents64(fd, buffer, MIN(buffer_size, sizeof(buffer)))) > 0) {
		for (ssize_t offset = 0; offset < length;) {
			const struct dirent64 *entry = (struct dirent64 *)(buffer + offset);

			add_name(names, entry->d_name, entry->d_type);
			offset += entry->d_reclen;
		}
	}
	return (int)length;
}

void report_listing(int fd, size_t buffer_size)
{
	struct names names;

	if (!report(read_directory(&names, fd, buffer_size)))
		return;
	for (size_t i = 0; i < names.count; i++)
		printf(" %s:%s", names.entries[i].text, type_name(names.entries[i].type));
}

static int list_directory(struct names *names, int directory, const char *name)
{
	int fd = openat(directory, name, O_RDONLY | O_DIRECTORY), result;

	if (fd < 0)
		return -1;
	result = read_directory(names, fd, LISTING_SIZE);
	close(fd);
	return result;
}

static bool is_dots(const char *name)
{
	return !strcmp(name, ".") || !strcmp(name, "..");
}

bool is_empty_directory(int directory, const char *name)
{
	struct names names;

	if (list_directory(&names, directory, name))
		return false;
	for (size_t i = 0; i < names.count; i++)
		if (!is_dots(names.entries[i].text))
			return false;
	return true;
}

static void print_first_name(const char *path, const struct stat *status)
{
	struct first_name *first;

	for (first = first_names; first; first = first->next) {
		if (same_file(&first->status, status)) {
			printf(" is=%s", first->path);
			return;
		}
	}
	first = malloc(sizeof(*first) + strlen(path) + 1);
	if (!first)
		err(1, "malloc");
	first->next = first_names;
	first->status = *status;
	memcpy(first->path, path, strlen(path) + 1);
	first_names = first;
}

static void print_contents(const char *path)
{
	static char buffer[MAX_LENGTH];
	FILE *file = fopen(path, "r");
	uint64_t hash = 0;
	size_t length;

	if (!file)
		err(1, "opening %s", path);
	while ((length = fread(buffer, 1, sizeof(buffer), file)))
		hash = add_to_hash(hash, buffer, length);
	if (ferror(file))
		err(1, "reading %s", path);
	fclose(file);
	printf(" hash=%016lx", hash);
}

static void print_target(const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	if (length < 0)
		err(1, "reading the link %s", path);
	printf(" target=%.*s", (int)length, target);
}

static void print_xattrs(const char *path)
{
	char buffer[4096];
	ssize_t length = llistxattr(path, buffer, sizeof(buffer));
	struct names names;

	if (length < 0 && errno == EOPNOTSUPP)
		return;
	if (length < 0)
		err(1, "listing the attributes of %s", path);
	sort_user_xattrs(&names, buffer, length);
	for (size_t i = 0; i < names.count; i++) {
		length = lgetxattr(path, names.entries[i].text, buffer, sizeof(buffer));
		if (length < 0)
			err(1, "reading %s of %s", names.entries[i].text, path);
		printf(" %s=%016lx", names.entries[i].text, add_to_hash(0, buffer, length));
	}
}

static void describe_file(const char *path, const struct stat *status)
{
	printf("%s", path);
	print_status(status);
	if (!S_ISDIR(status->st_mode))
		print_first_name(path, status);
	if (S_ISREG(status->st_mode))
		print_contents(path);
	if (S_ISLNK(status->st_mode))
		print_target(path);
	print_xattrs(path);
	putchar('\n');
}

static mode_t permissions_to_read(mode_t mode)
{
	if (S_ISDIR(mode))
		return S_IRUSR | S_IXUSR;
	return S_ISREG(mode) ? S_IRUSR : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): PATH_MAX limits the depth. */
static void describe_directory(const char *directory)
{
	struct names names;

	if (list_directory(&names, AT_FDCWD, directory))
		err(1, "listing %s", directory);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.entries[i].text;
		char path[PATH_MAX];
		struct stat status;
		mode_t lacking;

		if (is_dots(name))
			continue;
		if (snprintf(path, sizeof(path), "%s/%s", directory, name) >= PATH_MAX)
			errx(1, "%s is too deep", directory);
		if (lstat(path, &status))
			err(1, "stat of %s", path);
		lacking = permissions_to_read(status.st_mode) & ~status.st_mode;
		if (lacking && chmod(path, (status.st_mode & ALLPERMS) | lacking))
			err(1, "making %s readable", path);
		describe_file(path, &status);
		if (S_ISDIR(status.st_mode))
			describe_directory(path);
		if (lacking && chmod(path, status.st_mode & ALLPERMS))
			err(1, "restoring the mode of %s", path);
	}
}

void describe_tree(void)
{
	puts("tree:");
	describe_directory(".");
}
