/* SPDX-License-Identifier: MIT */
/* Keeps output in the guest until the command ends, as the host's pace would upset its timing. */
#ifndef AGENT_SPOOL_H
#define AGENT_SPOOL_H

struct spool {
	int pipe; /* -1 at its end */
	int file;
};

void spool_open(struct spool *spool, int pipe);
void spool_take(struct spool *spool);
/* Returns a file with all the output. */
int spool_finish(struct spool *spool);

#endif
