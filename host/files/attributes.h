/* SPDX-License-Identifier: MIT */
/* Reading and changing a file's attributes, plain and extended. */
#ifndef FILES_ATTRIBUTES_H
#define FILES_ATTRIBUTES_H

#include "files/state.h"

operation serve_getattr, serve_setattr, serve_statfs, serve_getxattr, serve_listxattr,
	serve_setxattr, serve_removexattr;
void drop_privilege_bits(int fd);

#endif
