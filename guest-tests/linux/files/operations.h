/* SPDX-License-Identifier: MIT */
/* What the parts of random-operations share. */
#ifndef FILES_OPERATIONS_H
#define FILES_OPERATIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define RANDOM_ELEMENT(array) ((array)[random_below(ARRAY_SIZE(array))])

#define SLOT_COUNT 16
#define MAX_LENGTH 300000
#define MAX_PATH 32
/* Times that an operation sets are in this range, and the present is not. */
#define OLD_TIMES_START 500000000
#define OLD_TIMES_END 1000000000

/* An operation prints its arguments and its result. A table of them ends with an empty one. */
struct operation {
	const char *name;
	void (*run)(void);
	unsigned int weight;
};

extern const struct operation attribute_operations[], content_operations[], descriptor_operations[],
	mapping_operations[], name_operations[];

/* What an operation needs in order to succeed. It sometimes gets something else. */
enum kind {
	REGULAR = 1 << 0,
	DIRECTORY = 1 << 1,
	SYMLINK = 1 << 2,
	FIFO = 1 << 3,
	MISSING = 1 << 4,
	EXISTING = REGULAR | DIRECTORY | SYMLINK | FIFO,
	/* For paths only. */
	EMPTY_DIRECTORY = 1 << 5,
	/* For slots only, in addition to a type. */
	READABLE = 1 << 6,
	WRITABLE = 1 << 7,
	TEMPORARY = 1 << 8,
	GIVEN_XATTR = 1 << 9,
};

/* Holds a regular file or a directory, or is MISSING with a descriptor of -1. */
struct slot {
	int fd;
	unsigned int kind;
	bool opened_to_append;
	struct stat opened;
};

struct path {
	int directory;
	char name[MAX_PATH];
};

/* The values of some flags differ between architectures, so they are printed by name. */
struct flag {
	int value;
	const char *name;
};

#define FLAG(name) ((struct flag){ name, #name })

/*
 * choices.c. The choose functions print what they chose. Compilers differ in the order in which
 * they evaluate arguments and operands, so no expression may make two unordered random choices.
 */
void seed_random(uint64_t seed);
unsigned int random_below(unsigned int limit);
bool chance(unsigned int percent);
void random_bytes(void *buffer, size_t length);
size_t random_length(void);
void random_relative_name(char name[MAX_PATH]);
size_t choose_length(void);
off_t choose_offset(void);
int choose_flag(struct flag flag, unsigned int percent);
int choose_one_flag(const struct flag *flags, size_t count);
mode_t choose_mode(bool for_directory);
struct slot *choose_slot(unsigned int wanted);
struct path choose_path(unsigned int wanted);
struct path choose_path_at(unsigned int wanted);

/* describe.c */
bool same_file(const struct stat *one, const struct stat *other);
bool report(long result);
bool report_number(long result);
void report_skipped(const char *reason);
void print_hash(const void *data, size_t length);
void print_time(const char *label, struct timespec time);
void print_status(const struct stat *status);
void print_xattr_names(const char *list, size_t length);
void report_listing(int fd, size_t buffer_size);
bool is_empty_directory(int directory, const char *name);
void describe_tree(void);

/* descriptors.c */
extern struct slot slots[SLOT_COUNT];
void init_slots(void);
void close_slots(void);
void descriptor_path(const struct slot *slot, char name[MAX_PATH]);
off_t file_size(const struct slot *slot);

/* mappings.c */
bool is_mapped(const struct stat *file);
bool is_mapped_writable(const struct stat *file);
void limit_mappings(const struct stat *truncated);
void unmap_all(void);

#endif
