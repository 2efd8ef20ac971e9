/* SPDX-License-Identifier: MIT */
/*
 * A regular file that passes what is written to it into a pipe, in order, however often it is
 * opened or truncated. No file of the kernel's own does that, so this one comes through FUSE, which
 * virtiofs needs anyway.
 */
#ifndef AGENT_OUTPUT_FILE_H
#define AGENT_OUTPUT_FILE_H

/* Returns the file, whose contents go to @pipe. */
int open_output_file(int pipe);
/* Closes the pipe, if there is one, when nobody is left to write. */
void end_output_file(void);

#endif
