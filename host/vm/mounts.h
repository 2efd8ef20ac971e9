/* SPDX-License-Identifier: MIT */
/* Decides which of the host's directories the guest may write, and what it mounts for that. */
#ifndef VM_MOUNTS_H
#define VM_MOUNTS_H

#include "vm/config.h"

/* What the file server is to offer: see files/protocol.h. */
struct shares {
	GPtrArray *views, *writable, *overlaid;
};

/*
 * Adds the working directory and the mounts. The guest gets to see the directory @lent, if there is
 * one, wherever it is. @shares starts as zeros, and needs clearing.
 */
bool job_add_mounts(GString *job, const struct vm_config *config, char **env, const char *lent,
		    struct shares *shares, GError **error);
void shares_clear(struct shares *shares);

typedef struct shares Shares;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shares, shares_clear)

#endif
