/* SPDX-License-Identifier: MIT */
/* Opening, creating and closing files. */
#ifndef FILES_OPENING_H
#define FILES_OPENING_H

#include "files/state.h"

operation serve_open, serve_opendir, serve_create, serve_flush, serve_release;

#endif
