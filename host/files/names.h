/* SPDX-License-Identifier: MIT */
/* Finding, making, moving and removing the names in a directory. */
#ifndef FILES_NAMES_H
#define FILES_NAMES_H

#include "files/state.h"

operation serve_lookup, serve_forget, serve_readlink, serve_make, serve_link, serve_unlink,
	serve_rename;
/* Gives a new file in the request's directory to the guest's user, if the host allows that. */
void hand_over(const struct request *request, int fd, const char *name);

#endif
