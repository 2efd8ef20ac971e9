/* SPDX-License-Identifier: MIT */
/* Mounting a view, and init's ioctls. */
#ifndef FILES_SESSION_H
#define FILES_SESSION_H

#include "files/state.h"

operation serve_init, serve_destroy, serve_ioctl;

#endif
