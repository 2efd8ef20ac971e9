// SPDX-License-Identifier: MIT
/* Random arguments, mostly ones with which an operation can succeed. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "operations.h"

#define MAX_DEPTH 3
#define PATH_ATTEMPTS 16

/* With no ".", ".." or absolute names, paths and links only lead down, wherever they are moved. */
static const char *const components[] = { "a", "b", "c", "d", "longer" };
static uint64_t state;

void seed_random(uint64_t seed)
{
	state = seed;
}

/* SplitMix64. */
static uint64_t random_word(void)
{
	uint64_t word = state += 0x9e3779b97f4a7c15;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

unsigned int random_below(unsigned int limit)
{
	return limit ? random_word() % limit : 0;
}

bool chance(unsigned int percent)
{
	return random_below(100) < percent;
}

void random_bytes(void *buffer, size_t length)
{
	uint64_t word;
	size_t done;

	for (done = 0; done + sizeof(word) <= length; done += sizeof(word)) {
		word = random_word();
		memcpy((char *)buffer + done, &word, sizeof(word));
	}
	word = random_word();
	memcpy((char *)buffer + done, &word, length - done);
}

size_t random_length(void)
{
	static const unsigned int limits[] = { 4,    100,  100,	  1000,	 1000,
					       5000, 5000, 20000, 70000, MAX_LENGTH };
	static const unsigned int boundaries[] = { 4096, 8192, 65536, 131072 };
	unsigned int boundary;

	if (chance(94))
		return random_below(RANDOM_ELEMENT(limits));
	boundary = RANDOM_ELEMENT(boundaries);
	return boundary - 1 + random_below(3);
}

size_t choose_length(void)
{
	size_t length = random_length();

	printf(" length=%zu", length);
	return length;
}

off_t choose_offset(void)
{
	size_t offset = random_length();

	printf(" offset=%zu", offset);
	return (off_t)offset;
}

int choose_flag(struct flag flag, unsigned int percent)
{
	return chance(percent) ? choose_one_flag(&flag, 1) : 0;
}

int choose_one_flag(const struct flag *flags, size_t count)
{
	const struct flag *flag = &flags[random_below(count)];

	printf(" %s", flag->name);
	return flag->value;
}

mode_t choose_mode(bool for_directory)
{
	static const mode_t usable[] = { 0700, 0755, 0777, 01777, 02755, 04755, 06711 };
	mode_t mode = RANDOM_ELEMENT(usable);

	if (chance(for_directory ? 10 : 20))
		mode = random_below(010000);
	else if (!for_directory && chance(50))
		mode &= 0666;
	printf(" mode=%04o", mode);
	return mode;
}

static struct slot *random_slot(unsigned int wanted)
{
	unsigned int types = wanted & (EXISTING | MISSING), properties = wanted & ~types, count = 0;
	struct slot *fitting[SLOT_COUNT];

	for (struct slot *slot = slots; slot < slots + SLOT_COUNT; slot++)
		if ((slot->kind & types) && (slot->kind & properties) == properties)
			fitting[count++] = slot;
	return count && chance(80) ? fitting[random_below(count)] : &RANDOM_ELEMENT(slots);
}

struct slot *choose_slot(unsigned int wanted)
{
	struct slot *slot = random_slot(wanted);

	printf(" #%td", slot - slots);
	return slot;
}

static void add_component(char name[MAX_PATH])
{
	size_t length = strlen(name);

	snprintf(name + length, MAX_PATH - length, "%s%s", length ? "/" : "",
		 RANDOM_ELEMENT(components));
}

void random_relative_name(char name[MAX_PATH])
{
	name[0] = '\0';
	add_component(name);
	for (int depth = 1; depth < MAX_DEPTH && chance(35); depth++)
		add_component(name);
}

static unsigned int kind_of(const struct path *path)
{
	struct stat status;

	if (fstatat(path->directory, path->name, &status, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT ? MISSING : 0;
	if (S_ISREG(status.st_mode))
		return REGULAR;
	if (S_ISDIR(status.st_mode))
		return DIRECTORY;
	return S_ISLNK(status.st_mode) ? SYMLINK : FIFO;
}

/* Extends an empty path some way down the tree, and returns the kind of what it then names. */
static unsigned int random_walk(struct path *path)
{
	for (int depth = 1;; depth++) {
		unsigned int kind;

		add_component(path->name);
		kind = kind_of(path);
		if (depth == MAX_DEPTH || !(kind & (DIRECTORY | SYMLINK)) ||
		    !chance(kind == DIRECTORY ? 70 : 15))
			return kind;
	}
}

static struct path random_path(int directory, unsigned int wanted)
{
	struct path path = { .directory = directory };

	/* Without looking first, so that some operations meet cold or stale caches. */
	if (chance(12)) {
		random_relative_name(path.name);
		return path;
	}
	for (int attempt = 0; attempt < PATH_ATTEMPTS; attempt++) {
		path.name[0] = '\0';
		if (random_walk(&path) & wanted)
			break;
		if ((wanted & EMPTY_DIRECTORY) && is_empty_directory(directory, path.name))
			break;
	}
	return path;
}

struct path choose_path(unsigned int wanted)
{
	struct path path = random_path(AT_FDCWD, wanted);

	printf(" %s", path.name);
	return path;
}

struct path choose_path_at(unsigned int wanted)
{
	struct path path;

	if (chance(85))
		return choose_path(wanted);
	path = random_path(choose_slot(DIRECTORY)->fd, wanted);
	printf("/%s", path.name);
	return path;
}
