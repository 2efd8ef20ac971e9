// SPDX-License-Identifier: MIT
/* Operations on mapped files. Some mappings outlive their descriptors and their files' names. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "operations.h"

#define MAPPING_COUNT 4
#define LARGEST_PAGE 65536

struct mapping {
	char *start;
	size_t length;
	/* How much of it is known to be within the file. */
	size_t usable;
	off_t offset;
	bool writable;
	struct stat file;
};

static struct mapping mappings[MAPPING_COUNT];

static bool maps_file(const struct mapping *mapping, const struct stat *file)
{
	return mapping->start && same_file(&mapping->file, file);
}

bool is_mapped(const struct stat *file)
{
	for (int i = 0; i < MAPPING_COUNT; i++)
		if (maps_file(&mappings[i], file))
			return true;
	return false;
}

bool is_mapped_writable(const struct stat *file)
{
	for (int i = 0; i < MAPPING_COUNT; i++)
		if (maps_file(&mappings[i], file) && mappings[i].writable)
			return true;
	return false;
}

static void limit_mapping(struct mapping *mapping, off_t size)
{
	mapping->usable = MIN(mapping->length, (size_t)MAX(size - mapping->offset, 0));
}

/* Must follow whatever can shrink a file, or an access would get SIGBUS. */
void limit_mappings(const struct stat *truncated)
{
	for (int i = 0; i < MAPPING_COUNT; i++)
		if (maps_file(&mappings[i], truncated))
			limit_mapping(&mappings[i], truncated->st_size);
}

static void unmap(struct mapping *mapping)
{
	if (mapping->start && munmap(mapping->start, mapping->length))
		err(1, "munmap");
	*mapping = (struct mapping){ 0 };
}

void unmap_all(void)
{
	for (int i = 0; i < MAPPING_COUNT; i++)
		unmap(&mappings[i]);
}

static void load(const struct mapping *mapping)
{
	size_t offset = chance(50) ? 0 : random_below(mapping->usable);

	printf(" load=%zu+%zu", offset, mapping->usable - offset);
	print_hash(mapping->start + offset, mapping->usable - offset);
}

static void store(const struct mapping *mapping)
{
	size_t offset = random_below(mapping->usable);
	size_t length = random_length();

	length = MIN(length, mapping->usable - offset);
	printf(" store=%zu+%zu", offset, length);
	random_bytes(mapping->start + offset, length);
}

static struct mapping *choose_mapping(void)
{
	struct mapping *mapping = &RANDOM_ELEMENT(mappings);

	printf(" @%td", mapping - mappings);
	return mapping;
}

static void map(int sharing)
{
	struct slot *slot = choose_slot(REGULAR | READABLE);
	struct mapping new = { .file = slot->opened };
	off_t size = file_size(slot);
	int protection = PROT_READ | choose_flag(FLAG(PROT_WRITE), 65);
	struct mapping *kept = NULL;

	new.writable = protection &PROT_WRITE;
	new.offset = (off_t)random_below(size / LARGEST_PAGE + 1) * LARGEST_PAGE;
	new.length = 1 + (chance(50) ? (size_t)(size - new.offset) : random_length());
	printf(" offset=%ld length=%zu", new.offset, new.length);
	/* A private copy of a page hides later writes to the file, as far as the page reaches. */
	if ((sharing == MAP_SHARED || !new.writable) && chance(50))
		kept = choose_mapping();
	if (sharing == MAP_SHARED && slot->fd >= 0 &&
	    (slot->opened_to_append || (fcntl(slot->fd, F_GETFL) & O_APPEND))) {
		report_skipped("appending");
		return;
	}
	new.start = mmap(NULL, new.length, protection, sharing, slot->fd, new.offset);
	if (!report(new.start == MAP_FAILED ? -1 : 0))
		return;
	/* When a store changes the file's time is unspecified, so it must not be an old one. */
	if (sharing == MAP_SHARED && new.writable && futimens(slot->fd, NULL))
		err(1, "futimens of a mapped file");
	limit_mapping(&new, size);
	if (new.writable)
		store(&new);
	load(&new);
	if (kept) {
		unmap(kept);
		*kept = new;
	} else {
		unmap(&new);
	}
}

static void do_mmap_shared(void)
{
	map(MAP_SHARED);
}

static void do_mmap_private(void)
{
	map(MAP_PRIVATE);
}

static struct mapping *choose_live_mapping(bool writable)
{
	unsigned int first = random_below(MAPPING_COUNT);

	for (unsigned int i = 0; i < MAPPING_COUNT; i++) {
		struct mapping *mapping = &mappings[(first + i) % MAPPING_COUNT];

		if (mapping->start && (mapping->writable || !writable)) {
			printf(" @%td", mapping - mappings);
			return mapping;
		}
	}
	report_skipped("no mapping");
	return NULL;
}

static void do_load(void)
{
	struct mapping *mapping = choose_live_mapping(false);

	if (mapping && report(0))
		load(mapping);
}

static void do_store(void)
{
	struct mapping *mapping = choose_live_mapping(true);

	if (mapping && report(0))
		store(mapping);
}

static void do_msync(void)
{
	struct mapping *mapping = choose_live_mapping(true);

	if (mapping)
		report(msync(mapping->start, mapping->length, MS_SYNC));
}

static void do_munmap(void)
{
	struct mapping *mapping = choose_live_mapping(false);

	if (mapping && report(0))
		unmap(mapping);
}

const struct operation mapping_operations[] = {
	{ "mmap-shared", do_mmap_shared, 35 },
	{ "mmap-private", do_mmap_private, 14 },
	{ "load", do_load, 25 },
	{ "store", do_store, 25 },
	/* Rare, as it waits for the disk. */
	{ "msync", do_msync, 1 },
	{ "munmap", do_munmap, 5 },
	{ 0 },
};
