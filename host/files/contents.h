/* SPDX-License-Identifier: MIT */
/* Reading and writing open files, straight between the guest's memory and the host's file. */
#ifndef FILES_CONTENTS_H
#define FILES_CONTENTS_H

#include "files/state.h"

operation serve_read, serve_write, serve_fsync, serve_syncfs, serve_fallocate, serve_lseek,
	serve_copy_file_range;

#endif
