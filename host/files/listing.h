/* SPDX-License-Identifier: MIT */
/* Listing a directory, with or without each entry's attributes. */
#ifndef FILES_LISTING_H
#define FILES_LISTING_H

#include "files/state.h"

operation serve_readdir;

/* Before the handle is freed. */
void forget_listing(struct file_server *server, struct handle *handle);

#endif
