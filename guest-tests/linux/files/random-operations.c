// SPDX-License-Identifier: MIT
/*
 * Usage: random-operations SEED COUNT | --describe
 * Runs COUNT random file operations in the working directory, which must be empty. Prints a line
 * for each, then a description of the tree; --describe prints only that. The output depends on the
 * seed, the user and the file system, but not on the architecture, page size or kernel version.
 */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "operations.h"

static const struct operation *const tables[] = {
	attribute_operations, content_operations, descriptor_operations,
	mapping_operations,   name_operations,
};

static const struct operation *random_operation(void)
{
	unsigned int total = 0, left;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct operation *operation = tables[i]; operation->name; operation++)
			total += operation->weight;
	left = random_below(total);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct operation *operation = tables[i]; operation->name; operation++) {
			if (left < operation->weight)
				return operation;
			left -= operation->weight;
		}
	}
	abort();
}

static void run_operations(uint64_t seed, uint64_t count)
{
	/* Links that were there already could lead out of the directory. */
	if (!is_empty_directory(AT_FDCWD, "."))
		errx(2, "the working directory must be readable and empty");
	seed_random(seed);
	umask(022);
	init_slots();
	for (uint64_t i = 0; i < count; i++) {
		const struct operation *operation = random_operation();

		printf("%llu %s", (unsigned long long)i, operation->name);
		operation->run();
		putchar('\n');
	}
	close_slots();
	unmap_all();
}

static uint64_t parse_number(const char *text)
{
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno)
		errx(2, "not a number: %s", text);
	return number;
}

int main(int argc, char **argv)
{
	/* So that the output shows how far a run got that hangs or is killed. */
	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc == 3)
		run_operations(parse_number(argv[1]), parse_number(argv[2]));
	else if (argc != 2 || strcmp(argv[1], "--describe") != 0)
		errx(2, "usage: random-operations SEED COUNT | --describe");
	describe_tree();
	if (fflush(stdout) || ferror(stdout))
		errx(1, "cannot write the output");
	return 0;
}
