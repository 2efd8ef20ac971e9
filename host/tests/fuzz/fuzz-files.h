/* SPDX-License-Identifier: MIT */
/* The parts of the file server's fuzzer. Each may use only those before it. */
#ifndef TESTS_FUZZ_FILES_H
#define TESTS_FUZZ_FILES_H

#include <glib.h>
#include <linux/fuse.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The input only alters a pseudo-random sequence, so that even a short one gets deep. */
struct choices {
	const uint8_t *data;
	size_t size;
	GRand *sequence;
};

/* Below @count, which is at most 256. */
static inline unsigned int choose(struct choices *choices, unsigned int count)
{
	uint8_t byte = g_rand_int(choices->sequence);

	if (choices->size) {
		byte ^= *choices->data++;
		choices->size--;
	}
	return byte % count;
}

static inline bool one_in(struct choices *choices, unsigned int count)
{
	return !choose(choices, count);
}

#define CHOOSE_FROM(choices, array) ((array)[choose(choices, G_N_ELEMENTS(array))])

/* fuzz-files-tree.c: the host's files, what the host does to them, and what must not happen. */
#define VIEWS 3
#define XATTR_NAME "user.note"

struct tree {
	char *root;
	char *views[VIEWS + 1], *writable[2], *overlaid[2];
	char *secret_file, *outside;
	GArray *outside_inodes; /* uint64_t */
	GString *protected; /* describes all but the share, as it was before the input */
	int share_fd, lock_fd;
};

/* It is removed when the process ends, however that happens. */
void tree_init(struct tree *tree);
void tree_begin_input(struct tree *tree);
/* Asserts that only the share has changed. */
void tree_end_input(struct tree *tree);
void tree_change_share(struct tree *tree, struct choices *choices);
/* One that a file has, or could have. */
const char *tree_choose_name(struct choices *choices);
void assert_inside(const struct tree *tree, uint64_t inode);
/* The secret is not ASCII, so that no ASCII that the guest has written can be taken for it. */
void assert_no_secret(const void *data, size_t size);

/* fuzz-files-requests.c: makes requests up. */
struct known_file {
	uint64_t node, handle;
	mode_t type;
};

struct guest {
	struct choices choices;
	const struct tree *tree;
	GArray *nodes, *handles; /* struct known_file, as replies gave them */
	uint64_t highest_id;
	uint64_t last_waiting; /* a request's id */
	bool neutral;
};

struct message {
	unsigned int view;
	struct fuse_in_header header;
	GByteArray *body;
	/* A faulty server could climb out of the tree by it, so the reply must not go unseen. */
	bool climbs;
};

/* The caller frees the body. */
struct message compose_request(struct guest *guest);

#endif
