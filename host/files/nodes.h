/* SPDX-License-Identifier: MIT */
/*
 * The files that the guest knows of. Each is reached through a descriptor, and never by a path:
 * from the directory that it was found in, by one name, without following links. Only the open and
 * the recently used keep their descriptors.
 */
#ifndef FILES_NODES_H
#define FILES_NODES_H

#include <glib.h>
#include "files/host-file.h"
#include "files/watches.h"
#include "files/zones.h"

/* The attributes that tell whether a file has changed. */
struct stamp {
	uint64_t size;
	int64_t modified_ns, changed_ns;
	uint32_t mode, uid, gid, links;
};

/* What the guest may have cached of a node. leases.c and refresh.c keep this. */
struct cached {
	struct stamp attributes;
	bool has_size, has_times; /* Linux drops those that it has changed itself */
	bool racy; /* they were so new that a further change might leave them the same */
	bool skewed; /* the modification time was off by one, on purpose */
	bool contended; /* somebody else writes the file */
	bool watched; /* their lease is long, and relies on a watch */

	bool has_pages;
	bool pages_match_stamp;
	struct stamp pages;

	/* Of a directory. */
	struct watch *watch; /* or NULL */
	unsigned int uses;
	int64_t busy_until_ns; /* the host is at work there */
};

struct node {
	uint64_t id;
	uint64_t references; /* the guest's lookups, and one for each child and handle */
	uint64_t lookups;

	/* A file is a node of its own in each view and zone. */
	uint16_t view;
	enum zone zone;
	dev_t device;
	ino_t inode;
	mode_t type;
	int64_t birth_ns; /* tells it from a later file with the same number */

	/* Where it was last seen. The top of a view, and a removed file, have neither. */
	struct node *parent;
	char *name;

	int fd; /* O_PATH, or -1 */
	GList use; /* its data is NULL unless the descriptor may be closed */
	bool sealed; /* it is the host kernel's, such as /proc */
	bool was_opened;

	GQueue handles; /* struct handle */
	struct record_locks *locks; /* or NULL */
	struct cached cached;
};

/* A file or directory that the guest has open. */
struct handle {
	uint64_t id;
	struct node *node;
	int fd;
	int access; /* O_RDONLY, O_WRONLY or O_RDWR */
	bool appending;
	bool has_flock;
	GPtrArray *listing; /* in a neutral run, each struct dirent64 by name; or NULL */
};

struct nodes {
	GPtrArray *views; /* the node at the top of each */
	GArray *boundaries;
	GHashTable *by_id, *by_inode;
	GHashTable *handles; /* by id */
	uint64_t last_id;
	size_t limit;
	/* Those with a descriptor, least recently used first. Files do not push directories out. */
	GQueue used_files, used_directories;
	size_t max_used;
	struct watches watches;
};

void nodes_init(struct nodes *nodes, size_t limit);
void nodes_clear(struct nodes *nodes);
/* Add all the boundaries first. Here and below, an int that is negative is an errno. */
int nodes_add_view(struct nodes *nodes, const char *path);

/* NULL if there is none. */
struct node *node_by_id(const struct nodes *nodes, uint64_t id);
/* For an id in a request: one that the guest holds, or FUSE_ROOT_ID for the top of its view. */
struct node *node_in_view(const struct nodes *nodes, unsigned int view, uint64_t id);
bool node_is_top(const struct nodes *nodes, const struct node *node);
struct handle *handle_by_id(const struct nodes *nodes, uint64_t id);

/* These count as a lookup by the guest. The first also gets the node a descriptor. */
int node_look_up(struct nodes *nodes, struct node *directory, const char *name, struct node **node,
		 struct statx *status);
/* For a file that is known to be there. Without a name, it is only on that file system. */
int node_note(struct nodes *nodes, struct node *directory, const char *name,
	      const struct statx *status, struct node **node);
void node_forget(struct nodes *nodes, struct node *node, uint64_t lookups);

/* The node that has this name now, or NULL if the guest does not know that file. */
struct node *node_at(struct nodes *nodes, struct node *directory, const char *name);
void node_move(struct nodes *nodes, struct node *node, struct node *directory, const char *name);
/* After that name of the node's has been removed. */
void node_unlinked(struct nodes *nodes, struct node *node, const struct node *directory,
		   const char *name);

/* Do not close it. A directory's lasts until another is asked for, and a file's likewise. */
int node_fd(struct nodes *nodes, struct node *node);
int node_status(struct nodes *nodes, struct node *node, struct statx *status);
/* As node_status(), but fails with ESTALE if the name where it was last seen is no longer its. */
int node_status_by_name(struct nodes *nodes, struct node *node, struct statx *status);
int node_status_at(struct nodes *nodes, const struct node *node, struct node *directory,
		   const char *name, struct statx *status);
/* Lets the node stand for whichever file has its name now, unless it is open. */
void node_follow_name(struct nodes *nodes, struct node *node);
/* Opens a regular file or a directory anew. */
int node_open(struct nodes *nodes, struct node *node, int flags);
/* What the guest sees in place of an inode number on the node's device. */
uint64_t node_inode_number(const struct nodes *nodes, const struct node *node, uint64_t inode);

/* The handle owns the descriptor. */
struct handle *handle_new(struct nodes *nodes, struct node *node, int fd, int flags);
void handle_free(struct nodes *nodes, struct handle *handle);

#endif
